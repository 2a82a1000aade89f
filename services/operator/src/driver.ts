import { setTimeout as sleep } from "node:timers/promises";
import { agentOf, type EntryInit, type Journal } from "@watchbill/journal";
import { type Log, traceIdOf } from "@watchbill/platform";
import { Effect, type Input, Intent, required } from "@watchbill/protocol";
import type { OperatorContext, Scene } from "./context.ts";
import { budgetOf } from "./core/budget.ts";
import { conclude } from "./core/conclude.ts";
import { decide } from "./core/decide.ts";
import { playedAs } from "./core/persona.ts";
import type { Step } from "./core/step.ts";
import { askModel } from "./steps/ask-model.ts";
import { brief } from "./steps/brief.ts";
import { collectPatch } from "./steps/collect-patch.ts";
import { consult } from "./steps/consult.ts";
import { setTimer } from "./steps/set-timer.ts";
import { startChild } from "./steps/start-child.ts";
import { submitCall } from "./steps/submit-call.ts";
import { termsOf } from "./terms.ts";
import { Recorder } from "./trace/recorder.ts";

/** "at rest" is parked or finished. "beaten" lost the race for the run, and "fenced" had it and lost it. */
export type Ending = "at rest" | "beaten" | "fenced" | "stopped";

/** How long an entry that nothing depends on waits for the next append to ride with. */
const RIDE_MS = 50;
/** A timer may fire just before the clock agrees. */
const CLOCK_SLACK_MS = 20;
const TIMEOUT_MS_MAX = 2 ** 31 - 1;

/** The one loop: decide, store what the steps depend on, perform them, and record what came of them. */
export class Driver {
  readonly log: Log;
  readonly #context: OperatorContext;
  readonly journal: Journal;
  readonly #recorder: Recorder;
  readonly #abort = new AbortController();
  /** Steps in flight, and messages that have been sent. */
  readonly #begun = new Set<string>();
  #inFlight = 0;
  #owned = false;
  #closed = false;
  #stopping = false;
  #overdue = false;
  #ride?: NodeJS.Timeout;
  #failure?: { error: unknown };
  #wake = (): void => {};

  constructor(context: OperatorContext, journal: Journal, lease: string) {
    this.#context = context;
    this.journal = journal;
    this.#recorder = new Recorder(context.tracer, journal, lease);
    if (!journal.run.parked && journal.owner) this.#recorder.record({ case: "resumed", value: {} });
    const { id, traceparent } = journal.run.started;
    this.log = context.log.child({ runId: id, traceId: traceIdOf(traceparent) });
  }

  get isTraced(): boolean {
    return this.#recorder.isOn;
  }

  /** False once the run is being put down, when the input must wait for whoever picks it up next. */
  offer(input: Input | undefined): boolean {
    if (input && !this.journal.run.inputs.has(input.id)) this.#record({ case: "received", value: input });
    return !this.#closed;
  }

  stop(): void {
    this.#stopping = true;
    this.#wake();
  }

  async drive(): Promise<Ending> {
    const { run } = this.journal;
    if (run.started.refusal) return this.#rest(conclude(run, { error: run.started.refusal }, Date.now()));
    const leftMs = budgetOf(run).deadlineMs - Date.now();
    const deadline = setTimeout(
      () => this.#wake(),
      Math.max(0, Math.min(leftMs + CLOCK_SLACK_MS, TIMEOUT_MS_MAX)),
    );
    try {
      return await this.#loop(await this.#setScene());
    } finally {
      this.#closed = true;
      clearTimeout(deadline);
      clearTimeout(this.#ride);
      if (this.#inFlight > 0) this.#abort.abort();
    }
  }

  async #loop(scene: Scene): Promise<Ending> {
    const { run } = scene;
    if (!run.briefed) brief(scene);
    for (;;) {
      if (this.#failure) throw this.#failure.error;
      if (this.#stopping) return this.#handOver();

      const steps = decide(run, scene.terms, Date.now()).filter((step) => !this.#begun.has(keyOf(step)));
      const [first] = steps;
      if (first?.kind === "finish") return this.#rest(conclude(run, first, Date.now()));
      const noted = steps.find((step) => step.kind === "record");
      if (noted) {
        this.#record(noted.entry);
        continue;
      }
      if (!first && this.#inFlight === 0) return this.#rest({ case: "parked", value: {} });

      // Only a model call may start ahead of the journal: a crash costs no more than its reservation.
      const mustStore = !this.#owned || this.#overdue || (first && first.kind !== "askModel");
      if (mustStore && !this.journal.isStored) {
        this.#recorder.noteExported();
        const lost = await this.#commit();
        if (lost) return lost;
      } else {
        await new Promise<void>((resolve) => {
          for (const step of steps) this.#begin(scene, step);
          this.#wake = resolve;
        });
      }
    }
  }

  async #setScene(): Promise<Scene> {
    const context = this.#context;
    const { run } = this.journal;
    const roster = await context.definitions.pinned(run.started.catalog);
    const agent = playedAs(
      await context.definitions.agent(roster, agentOf(run.started)),
      run.started.persona,
    );
    const own = await termsOf(context, agent, required(agent.model, "model"));
    const fallback = agent.fallback && (await termsOf(context, agent, agent.fallback));
    return {
      ...{ context, run, roster, log: this.log, signal: this.#abort.signal },
      places: this.#recorder.places,
      record: (entry) => this.#record(entry),
      get terms() {
        return run.fellBack && fallback ? fallback : own;
      },
    };
  }

  #begin(scene: Scene, step: Step): void {
    const key = keyOf(step);
    this.#begun.add(key);
    this.#inFlight++;
    void perform(scene, step)
      .catch((error: unknown) => {
        this.#failure ??= { error };
      })
      .then(() => {
        // Only parking records that these messages were sent.
        if (step.kind !== "startChild" && step.kind !== "setAlarm") this.#begun.delete(key);
        this.#inFlight--;
        this.#wake();
      });
  }

  #record(entry: EntryInit): void {
    if (this.#closed) return;
    this.#recorder.record(entry);
    this.#ride ??= setTimeout(() => {
      this.#overdue = true;
      this.#wake();
    }, RIDE_MS);
    if (!mayRide(entry)) this.#overdue = true;
    if (entry.case === "received") this.#wake();
  }

  async #commit(): Promise<Ending | undefined> {
    clearTimeout(this.#ride);
    this.#ride = undefined;
    this.#overdue = false;
    if (!(await this.#recorder.commit(this.#context.instance))) return this.#owned ? "fenced" : "beaten";
    this.#owned = true;
    return undefined;
  }

  async #rest(last: EntryInit): Promise<Ending> {
    this.#closed = true;
    this.#recorder.record(last);
    return (await this.#commit()) ?? "at rest";
  }

  async #handOver(): Promise<Ending> {
    this.#closed = true;
    if (!this.#owned) return "stopped";
    // Or the next operator would export them again.
    if (this.isTraced) await this.#context.tracer.sent();
    this.#recorder.noteExported();
    this.#recorder.record({ case: "handedOver", value: {} });
    return (await this.#commit()) ?? "stopped";
  }
}

/** What a model call may start ahead of. A takeover counts on this to know if a call may be hidden. */
function mayRide(entry: EntryInit): boolean {
  return entry.case === "prompted" || (entry.case === "settled" && entry.value.effect === Effect.READ);
}

function keyOf(step: Step): string {
  if (step.kind === "submit")
    return step.intent === Intent.WITHDRAW ? `withdraw ${step.call.id}` : step.call.id;
  if (step.kind === "startChild") return `${step.cancel ? "cancel" : "start"} ${step.call.id}`;
  return step.kind === "setAlarm" ? `alarm ${step.atMs}` : step.kind;
}

async function perform(scene: Scene, step: Step): Promise<void> {
  switch (step.kind) {
    case "askModel":
      return askModel(scene, step.request);
    case "consult":
      return consult(scene);
    case "setAlarm":
      return setTimer(scene, step.atMs);
    case "submit":
      return submitCall(scene, step.call, step.intent);
    case "startChild":
      return startChild(scene, step.call, step.cancel);
    case "collectPatch":
      return collectPatch(scene);
    case "pause":
      return sleep(step.untilMs - Date.now(), undefined, { signal: scene.signal });
    case "record":
    case "finish":
      throw new Error(`The loop itself performs ${step.kind}.`);
  }
}
