import { create } from "@bufbuild/protobuf";
import type { JsMsg } from "@nats-io/jetstream";
import { type Disposal, digestOf, type ServiceContext } from "@watchbill/platform";
import { type Delivery, DeliverySchema, Fault, required, rootOf } from "@watchbill/protocol";
import { nextAttemptMs } from "./backoff.ts";
import { DeliveryError, type Destination } from "./contract.ts";
import { failureAddress } from "./failures.ts";
import { aboutOf, FEEDS, type Feed, NotStored } from "./feeds.ts";

/** A journal that is later than this after its row counts as a failure. */
const JOURNAL_LAG_MS = 60_000;

interface Failed {
  delivery: Delivery;
  error: DeliveryError;
}

/** A library's error may quote a URL or a header, so only our own are passed on. */
function safely(error: unknown): DeliveryError {
  if (error instanceof DeliveryError) return error;
  if (error instanceof Fault) return new DeliveryError(error.message);
  return new DeliveryError(`An unexpected ${error instanceof Error ? error.name : "error"}.`);
}

/** Takes notices to one destination. A message is acknowledged once its notice is taken, or its failure stored. */
export class Courier {
  readonly #context: ServiceContext;
  readonly #destination: Destination;
  readonly #stopped: AbortSignal;

  constructor(context: ServiceContext, destination: Destination, stopped: AbortSignal) {
    this.#context = context;
    this.#destination = destination;
    this.#stopped = stopped;
  }

  async first({ kind }: Feed, row: JsMsg): Promise<Disposal> {
    const [destination, about] = [this.#destination.name, aboutOf(row)];
    const id = digestOf(`${destination} ${kind} ${row.seq}`).slice(0, 32);
    const delivery = create(DeliverySchema, {
      id,
      destination,
      kind,
      about,
      firstAttemptAt: new Date().toISOString(),
    });
    const failed = await this.#attempt(delivery);
    if (!failed) return "done";
    if (this.#stopped.aborted) return { againInMs: 0 };
    if (failed.error instanceof NotStored && Date.now() - row.time.getTime() < JOURNAL_LAG_MS)
      return { againInMs: 50 * row.info.deliveryCount };
    await this.#record(failed, 0);
    return "done";
  }

  async again(record: JsMsg): Promise<Disposal> {
    const { store, log } = this.#context;
    const delivery = await store.unpack(DeliverySchema, record);
    if (!delivery.nextAttemptAt) return "done";
    const waitMs = Date.parse(delivery.nextAttemptAt) - Date.now();
    if (waitMs > 0) return { againInMs: waitMs };
    const failed = await this.#attempt(delivery);
    if (failed && this.#stopped.aborted) return { againInMs: 0 };
    if (failed) await this.#record(failed, record.seq);
    else {
      await store.remove(failureAddress(delivery));
      log.info(
        { deliveryId: delivery.id, destination: delivery.destination },
        "a failed delivery is settled",
      );
    }
    return "done";
  }

  async #attempt(delivery: Delivery): Promise<Failed | undefined> {
    let { noticeId } = delivery;
    try {
      const feed = required(
        FEEDS.find(({ kind }) => kind === delivery.kind),
        "feed",
      );
      const notice = await feed.read(this.#context, delivery.about, this.#destination.match);
      if (!notice) return undefined;
      noticeId = notice.id;
      await this.#destination.deliver(notice, this.#stopped);
      return undefined;
    } catch (error) {
      return { delivery: { ...delivery, noticeId }, error: safely(error) };
    }
  }

  async #record({ delivery, error }: Failed, afterSeq: number): Promise<void> {
    const { store, settings, log } = this.#context;
    const [attempts, nowMs] = [delivery.attempts + 1, Date.now()];
    const deadlineMs = Date.parse(delivery.firstAttemptAt) + settings.deliveries.retryHours * 3_600_000;
    const nextMs = nextAttemptMs(error, { attempts, nowMs, deadlineMs });
    const value = {
      ...delivery,
      attempts,
      status: nextMs ? "retrying" : "abandoned",
      lastError: error.message.slice(0, 1000),
      lastAttemptAt: new Date(nowMs).toISOString(),
      nextAttemptAt: nextMs ? new Date(nextMs).toISOString() : undefined,
    };
    // If another record is there by now, that one has the notice tried again.
    await store.append(failureAddress(value), DeliverySchema, { value, afterSeq });
    const { id: deliveryId, destination, kind, about, lastError } = value;
    const runId = kind === "freeze" ? undefined : rootOf(about);
    const fields = { deliveryId, destination, kind, runId, attempts, lastError };
    if (nextMs) log.warn(fields, "a delivery failed and will be tried again");
    else log.error(fields, "a delivery is abandoned");
  }
}
