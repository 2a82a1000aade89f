import { setTimeout as sleep } from "node:timers/promises";
import { create } from "@bufbuild/protobuf";
import { persist, type ServiceContext, type Stored, traceIdOf } from "@watchbill/platform";
import {
  ActionState,
  actionStateName,
  addresses,
  Effect,
  type ExecuteRequest,
  Fault,
  isFault,
  type Outcome,
  OutcomeSchema,
  type Permit,
  PermitSchema,
  Purpose,
  parentOf,
  type Receipt,
  ReceiptSchema,
  RunnerService,
} from "@watchbill/protocol";
import { Calls } from "./calls.ts";
import type { Keepers } from "./output/keepers.ts";
import { performEffect, performRead, recover } from "./perform.ts";
import type { Invocation, Toolbox } from "./toolbox.ts";

/** Finds the folders that a call works with. */
interface Places {
  workspace(permit: Permit, signal: AbortSignal): Promise<string>;
  bundle(digest: string): Promise<string>;
  /** Absent if all runners see the same outputs. */
  keepers?: Keepers;
}

/** A runner that does not answer may only be reconnecting. */
const OWNER_GRACE_MS = 1500;
const STOPPED = create(OutcomeSchema, { isError: true, text: "Not run: the call was stopped." });
const OUTPUT_LOST = create(OutcomeSchema, {
  isError: true,
  text: "That output was lost with the runner that kept it. If the call that gave it only reads, make it again.",
});

/** Carries out permitted calls. Any call but a read is claimed in a receipt first, and so starts once. */
export class Runner {
  readonly #context: ServiceContext;
  readonly #toolbox: Toolbox;
  readonly #places: Places;
  readonly #reads = new Calls();
  readonly #effects = new Calls();
  #leaving = false;

  constructor(context: ServiceContext, toolbox: Toolbox, places: Places) {
    this.#context = context;
    this.#toolbox = toolbox;
    this.#places = places;
  }

  async execute(request: ExecuteRequest): Promise<Outcome> {
    const { keys, tracer } = this.#context;
    const permit = keys.open("hook-gate", PermitSchema, request.permit);
    const startMs = Date.now();
    let outcome: Outcome | undefined;
    try {
      outcome = await this.#carryOut(permit, request);
      await this.#places.keepers?.note(permit, outcome.text);
      return outcome;
    } finally {
      // Nothing is put under this span, because nobody could make it again if this runner were lost.
      tracer.record({
        name: `${permit.purpose === Purpose.START ? "run" : Purpose[permit.purpose]?.toLowerCase()} ${permit.tool}`,
        parent: request.traceparent,
        kind: "server",
        startMs,
        endMs: Date.now(),
        errorType: outcome ? (outcome.isError ? "TOOL_ERROR" : undefined) : "INTERRUPTED",
        attributes: {
          "gen_ai.tool.call.id": permit.callId,
          "watchbill.action.state": outcome?.state ? actionStateName(outcome.state) : undefined,
        },
      });
    }
  }

  async #carryOut(permit: Permit, request: ExecuteRequest): Promise<Outcome> {
    const { log } = this.#context;
    const { callId, tool, effect } = permit;
    try {
      if (effect === Effect.READ) return await this.#read(permit, request);
      const outcome = await this.#effect(permit, request);
      const state = actionStateName(outcome.state);
      log.info(
        { runId: parentOf(callId), traceId: traceIdOf(request.traceparent), callId, tool, state },
        "action settled",
      );
      return outcome;
    } catch (error) {
      // The workspace could not be made, so the call was never claimed.
      if (!isFault(error, "INVALID_SETTINGS")) throw error;
      const state = effect === Effect.READ ? ActionState.UNSPECIFIED : ActionState.FAILED;
      return create(OutcomeSchema, { isError: true, state, text: this.#toolbox.redact(error.message) });
    }
  }

  /** Reads are handed back at once, to be repeated elsewhere. Effects get time to finish. */
  async stop(graceMs?: number): Promise<void> {
    this.#leaving = true;
    this.#reads.stopAll();
    const deadline = graceMs && setTimeout(() => this.#effects.stopAll(), graceMs);
    await this.#context.server.drain();
    clearTimeout(deadline);
  }

  async #read(permit: Permit, request: ExecuteRequest): Promise<Outcome> {
    if (permit.purpose !== Purpose.START && permit.purpose !== Purpose.PREVIEW) {
      this.#reads.stop(permit.callId);
      return (await this.#reads.find(permit.callId)) ?? STOPPED;
    }
    this.#checkStart(permit);
    const keeper = await this.#places.keepers?.find(permit);
    if (keeper) return (await this.#askOwner(keeper, request)) ?? OUTPUT_LOST;
    const outcome = await this.#reads.hold(permit.callId, async (signal) =>
      performRead(this.#toolbox, await this.#invocation(permit, request, signal)),
    );
    if (this.#leaving || !outcome) throw new Fault("UNAVAILABLE", "The tool runner is stopping.");
    return outcome;
  }

  async #effect(permit: Permit, request: ExecuteRequest): Promise<Outcome> {
    const { store, instance } = this.#context;
    const { callId } = permit;
    if (permit.purpose === Purpose.STOP) this.#effects.stop(callId);
    for (;;) {
      const receipt = await store.last(addresses.record("receipt", callId), ReceiptSchema);
      const kind = receipt?.value.kind;
      if (kind?.case === "outcome") return kind.value;
      const owner = kind?.case === "claimedBy" && kind.value !== instance && kind.value;
      const outcome =
        (owner ? await this.#askOwner(owner, request) : undefined) ??
        (await this.#effects.hold(callId, async (signal) =>
          this.#takeOn(await this.#invocation(permit, request, signal), receipt),
        ));
      if (outcome) return outcome;
    }
  }

  async #askOwner(owner: string, request: ExecuteRequest): Promise<Outcome | undefined> {
    for (const pauseMs of [0, OWNER_GRACE_MS]) {
      await sleep(pauseMs);
      try {
        return (await this.#context.client.call(RunnerService.method.execute, request, owner)).outcome;
      } catch (error) {
        if (!isFault(error, "UNAVAILABLE")) throw error;
      }
    }
    return undefined;
  }

  /** For a call that has no claim, or a lost runner's. Gives nothing if somebody else wrote its receipt first. */
  async #takeOn(call: Invocation, lost: Stored<Receipt> | undefined): Promise<Outcome | undefined> {
    const { permit } = call;
    const mayStart = permit.purpose === Purpose.START && !call.signal.aborted;
    const known = lost ? await recover(this.#toolbox, call, mayStart) : undefined;
    if (known || !mayStart) {
      const value = known ?? { ...STOPPED, state: ActionState.DENIED };
      return (await this.#write(permit, { case: "outcome", value }, lost?.seq)) ? value : undefined;
    }

    this.#checkStart(permit);
    const claim = await this.#write(permit, { case: "claimedBy", value: this.#context.instance }, lost?.seq);
    if (!claim) return undefined;
    const value = await performEffect(this.#toolbox, call);
    // Nobody else knows this outcome, so it waits out any outage.
    const passing = (error: unknown): boolean =>
      isFault(error, "UNAVAILABLE", "STORAGE_FULL") && !this.#leaving;
    const stored = await persist(() => this.#write(permit, { case: "outcome", value }, claim), { passing });
    return stored ? value : undefined;
  }

  #write({ callId }: Permit, kind: Receipt["kind"], afterSeq = 0): Promise<number | undefined> {
    const value = create(ReceiptSchema, { kind });
    return this.#context.store.append(addresses.record("receipt", callId), ReceiptSchema, {
      value,
      afterSeq,
    });
  }

  /** UNAVAILABLE sends the call back to the gate, to be judged again. */
  #checkStart({ callId, expiresAtMs }: Permit): void {
    if (this.#leaving) throw new Fault("UNAVAILABLE", "The tool runner is stopping.");
    if (expiresAtMs > Date.now()) return;
    this.#context.log.warn({ callId }, "a permit had expired; if that keeps happening, check the clocks");
    throw new Fault("UNAVAILABLE", "The permit has expired.");
  }

  async #invocation(
    permit: Permit,
    { traceparent }: ExecuteRequest,
    signal: AbortSignal,
  ): Promise<Invocation> {
    const bundle = permit.bundle ? await this.#places.bundle(permit.bundle) : undefined;
    return { permit, signal, traceparent, bundle, workspace: await this.#places.workspace(permit, signal) };
  }
}
