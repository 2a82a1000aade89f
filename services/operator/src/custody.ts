import { create, toBinary } from "@bufbuild/protobuf";
import { Journal, type RunState, readStarted } from "@watchbill/journal";
import type { Disposal } from "@watchbill/platform";
import {
  addresses,
  type Input,
  InputSchema,
  isFault,
  ListedSchema,
  NudgeRequestSchema,
  OperatorService,
  required,
  type Work,
} from "@watchbill/protocol";
import { LRUCache } from "lru-cache";
import { announce, publishResult, reportUndelivered } from "./announce.ts";
import type { OperatorContext } from "./context.ts";
import { Driver } from "./driver.ts";
import { leaseOf, recoverSpans } from "./trace/recover.ts";

/** "conflict": the work would start a run whose id belongs to another request. */
export type Handled = Disposal | "conflict";

/** This operator's hold on one run, from picking it up to putting it down. */
interface Tenure {
  /** Resolves once the journal is read: to nothing, if the run turns out to need no driver here. */
  driver: Promise<Driver | undefined>;
  ended: Promise<unknown>;
}

/** One delivery of a message, and what it must see exported before it is acknowledged. */
interface Delivery {
  work: Work;
  redelivered: boolean;
  endedSpans?: boolean;
  /** Set if an earlier delivery drove the run, and so may have been lost with spans in hand. */
  earlier?: { started: RunState["started"]; tenures: number };
}

const PUT_BACK = { againInMs: 1000 };
const NUDGE_BYTES_MAX = 512 * 1024;

/**
 * Sees that a run has one operator at a time. A message is acknowledged only once the journal holds its
 * input and is at rest, so a run with work to do always has a message that would bring it back.
 */
export class Custody {
  readonly #context: OperatorContext;
  readonly #tenures = new Map<string, Tenure>();
  /** Saves reading a journal that is woken again soon. A stale one only loses its first append. */
  readonly #rested = new LRUCache<string, Journal>({ max: 256, ttl: 10_000, ttlAutopurge: true });
  #stopping = false;

  constructor(context: OperatorContext) {
    this.#context = context;
  }

  async take(work: Work, redelivered: boolean): Promise<Handled> {
    const delivery: Delivery = { work, redelivered };
    // Most starts are new, and the first append finds out if this one is not.
    for (let assumeNew = !redelivered; !this.#stopping; assumeNew = false) {
      const held = this.#tenures.get(work.runId);
      const handled = await (held ? this.#join(held, work) : this.#hold(delivery, assumeNew));
      if (handled === "done") return this.#afterExport(delivery);
      if (handled !== "again") return handled;
    }
    return { againInMs: 0 };
  }

  /** Passes on an input from another operator. False: the run is not ours. */
  async nudge(runId: string, input: Input | undefined): Promise<boolean> {
    const held = this.#tenures.get(runId);
    if ((await held?.driver)?.offer(input)) return true;
    await held?.ended;
    return false;
  }

  stop(): void {
    this.#stopping = true;
    this.#context.tracer.hurry();
    for (const { driver } of this.#tenures.values()) void driver.then((found) => found?.stop());
  }

  /** A span that is lost in a buffer leaves its children orphans, so the message outlasts the buffer. */
  #afterExport({ work, endedSpans, earlier }: Delivery): Disposal {
    const { tracer } = this.#context;
    if (earlier) return { doneAfter: recoverSpans(this.#context, work, earlier).then(() => tracer.sent()) };
    return endedSpans ? { doneAfter: tracer.sent() } : "done";
  }

  async #join(held: Tenure, { runId, start, input }: Work): Promise<Handled | "again"> {
    const first = start?.requestDigest ? await readStarted(this.#context, runId) : undefined;
    if (first && first.requestDigest !== start?.requestDigest) return "conflict";
    (await held.driver)?.offer(input);
    // The run is often put down within moments. If not, the message must not keep its slot.
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, PUT_BACK.againInMs, PUT_BACK);
      void held.ended.then(() => {
        clearTimeout(timer);
        resolve("again");
      });
    });
  }

  #hold(delivery: Delivery, assumeNew: boolean): Promise<Handled | "again"> {
    const { work } = delivery;
    const opened = this.#open(delivery, assumeNew);
    const served = opened
      .then((found) => (found instanceof Driver ? this.#drive(found) : found))
      .finally(() => this.#tenures.delete(work.runId));
    this.#tenures.set(work.runId, {
      driver: opened.then(
        (found) => (found instanceof Driver ? found : undefined),
        () => undefined,
      ),
      ended: served.catch(() => {}),
    });
    return served;
  }

  /** Gives a driver if the run needs one here, and otherwise says what to do with the message. */
  async #open(delivery: Delivery, assumeNew: boolean): Promise<Driver | Handled> {
    const { work, redelivered } = delivery;
    const { runId, start, input } = work;
    const remembered = this.#rested.get(runId);
    const stored = remembered ?? (start && assumeNew ? undefined : await Journal.load(this.#context, runId));
    const journal = stored ?? (start && Journal.begin(this.#context, start));
    if (!journal) return "done";

    const { run } = journal;
    if (start && start.requestDigest !== run.started.requestDigest) return "conflict";
    if (redelivered && this.#context.tracer.exports && run.leases.includes(leaseOf(work)))
      delivery.earlier = { started: run.started, tenures: run.leases.length };
    if (run.finished) return this.#afterEnd(journal, work, remembered !== undefined);
    if (run.parked && (!input || run.inputs.has(input.id))) return "done";
    if (!run.parked && journal.owner && (await this.#ownerLives(journal.owner, work))) return PUT_BACK;

    this.#rested.delete(runId);
    const driver = new Driver(this.#context, journal, leaseOf(work));
    delivery.endedSpans = driver.isTraced;
    driver.offer(input);
    return driver;
  }

  async #drive(driver: Driver): Promise<Handled | "again"> {
    const { journal, log } = driver;
    log.debug("picked up the run");
    const ending = await driver.drive();
    if (ending === "fenced") log.warn("another operator has taken the run");
    if (ending !== "at rest") return ending === "fenced" ? "lost" : "again";

    const { started, finished, inputs } = journal.run;
    if (finished) {
      await announce(this.#context, journal.run);
      log.info({ agent: finished.run?.agentId, status: finished.run?.status }, "run finished");
    }
    // A finished run that took inputs has messages waiting to be acknowledged.
    if (!finished || inputs.size > 0) this.#rested.set(started.id, journal);
    return "done";
  }

  async #afterEnd({ run }: Journal, { runId, start, input }: Work, announced: boolean): Promise<Disposal> {
    const result = required(run.finished?.run, "result");
    if (input && !run.inputs.has(input.id)) {
      if (input.kind.case === "steer") reportUndelivered(this.#context, run, input.kind.value);
      if (input.kind.case === "response") reportUndelivered(this.#context, run, input.kind.value.text);
    } else if (!announced && !(await this.#context.store.last(addresses.finished(runId), ListedSchema))) {
      // This message may be the lease of an operator that died just after the final entry.
      await announce(this.#context, run);
    } else if (start?.requestDigest && start.atMs >= Date.parse(result.finishedAt ?? "")) {
      // A caller that sends its dispatch again after the end has missed the result.
      await publishResult(this.#context, result);
    }
    return "done";
  }

  async #ownerLives(owner: string, { runId, input }: Work): Promise<boolean> {
    if (owner === this.#context.instance) return false;
    // A child's result may be too large for a request. It reaches the run by the queue in any case.
    const small = input && toBinary(InputSchema, input).length < NUDGE_BYTES_MAX ? input : undefined;
    const request = create(NudgeRequestSchema, { runId, input: small });
    try {
      return (await this.#context.client.call(OperatorService.method.nudge, request, owner)).owned;
    } catch (error) {
      if (isFault(error, "UNAVAILABLE")) return false;
      throw error;
    }
  }
}
