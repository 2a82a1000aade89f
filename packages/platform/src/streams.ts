import { randomUUID } from "node:crypto";
import {
  AckPolicy,
  DeliverPolicy,
  JetStreamApiCodes,
  JetStreamApiError,
  type JsMsg,
  type MsgRequest,
  type StoredMsg,
} from "@nats-io/jetstream";
import { InvalidArgumentError, type MsgHdrs, nanos, PermissionViolationError } from "@nats-io/transport-node";
import { type Address, Fault, messageOf } from "@watchbill/protocol";
import type { Bus } from "./bus.ts";
import { OUTAGE_MS, persist } from "./persist.ts";

export interface Packet {
  data: Uint8Array;
  headers?: MsgHdrs;
}

const SEQUENCE_CONFLICTS: number[] = [
  JetStreamApiCodes.StreamWrongLastSequence,
  JetStreamApiCodes.StreamWrongLastSequenceUnknown,
];
/** The account, the server and the stream being full. */
const FULL = [10002, 10023, 10047, 10077];

/** Bounds what a slow reader makes us hold. */
const BULK_MESSAGES = 128;

function hasCode(error: unknown, codes: number[]): boolean {
  return error instanceof JetStreamApiError && codes.includes(error.code);
}

export function isPassing(bus: Bus, error: unknown): boolean {
  if (error instanceof JetStreamApiError) return error.status >= 500 && !hasCode(error, FULL);
  const forbidden = error instanceof Error && error.cause instanceof PermissionViolationError;
  return !(forbidden || error instanceof InvalidArgumentError || bus.nats.isClosed());
}

/** Bytes in JetStream. This is where its errors are retried, and translated. */
export class Streams {
  readonly #bus: Bus;

  constructor(bus: Bus) {
    this.#bus = bus;
  }

  /** May store the message twice. */
  async push({ subject }: Address, { data, headers }: Packet): Promise<void> {
    await this.#persist(() => this.#bus.jetstream.publish(subject, data, { headers }));
  }

  /** Stores the message only if the subject's last one is `afterSeq`, and gives its sequence. */
  append(address: Address, { data, headers }: Packet, afterSeq: number): Promise<number | undefined> {
    return this.#persist(async (retried) => {
      try {
        const expect = { lastSubjectSequence: afterSeq };
        return (await this.#bus.jetstream.publish(address.subject, data, { headers, expect })).seq;
      } catch (error) {
        if (!hasCode(error, SEQUENCE_CONFLICTS)) throw error;
        // What stands in the way may be our own first attempt, whose answer was lost.
        const winner = retried ? await this.next(address, afterSeq) : undefined;
        return winner && Buffer.compare(winner.data, data) === 0 ? winner.seq : undefined;
      }
    });
  }

  last({ stream, subject }: Address): Promise<StoredMsg | undefined> {
    return this.#get(stream, { last_by_subj: subject });
  }

  next({ stream, subject }: Address, afterSeq: number): Promise<StoredMsg | undefined> {
    const request = { seq: afterSeq + 1, next_by_subj: subject };
    return this.#get(stream, request);
  }

  at({ stream }: Address, seq: number): Promise<StoredMsg | undefined> {
    return this.#get(stream, { seq });
  }

  /** It may end early, so the caller reads on from the last message that it got. */
  async *bulk({ stream, subject }: Address, afterSeq: number): AsyncGenerator<JsMsg> {
    const { jetstream, manager } = this.#bus;
    const info = await this.#persist(() =>
      manager.consumers.add(stream, {
        name: randomUUID(),
        filter_subject: subject,
        deliver_policy: DeliverPolicy.StartSequence,
        opt_start_seq: afterSeq + 1,
        ack_policy: AckPolicy.None,
        inactive_threshold: nanos(10_000),
        num_replicas: 1,
      }),
    );
    const consumer = jetstream.consumers.getConsumerFromInfo(info);
    try {
      for (let [taken, before] = [0, -1]; taken < info.num_pending && taken > before; ) {
        before = taken;
        for await (const message of await consumer.fetch({ max_messages: BULK_MESSAGES, expires: 1000 })) {
          // One that was lost on the way must not be skipped.
          if (message.info.deliverySequence !== ++taken) return;
          yield message;
          if (taken === info.num_pending) return;
        }
      }
    } catch {
      // The consumer has expired under a slow reader, or the server is away.
    } finally {
      // The server removes it in any case, once it is idle.
      void consumer.delete().catch(() => {});
    }
  }

  async span({ stream }: Address): Promise<{ firstSeq: number; lastSeq: number }> {
    const { state } = await this.#persist(() => this.#bus.manager.streams.info(stream));
    return { firstSeq: state.first_seq, lastSeq: state.last_seq };
  }

  async purge({ stream, subject }: Address): Promise<void> {
    await this.#persist(() => this.#bus.manager.streams.purge(stream, { filter: subject }));
  }

  /** Asks the leader. A direct get is quicker, but a replica that lags could answer it. */
  async #get(stream: string, request: MsgRequest): Promise<StoredMsg | undefined> {
    return (await this.#persist(() => this.#bus.manager.streams.getMessage(stream, request))) ?? undefined;
  }

  async #persist<T>(attempt: (retried: boolean) => Promise<T>): Promise<T> {
    const passing = (error: unknown): boolean => isPassing(this.#bus, error);
    try {
      return await persist(attempt, { passing, forMs: OUTAGE_MS });
    } catch (cause) {
      if (cause instanceof InvalidArgumentError) throw Fault.of(cause);
      if (hasCode(cause, FULL)) {
        throw new Fault("STORAGE_FULL", `Storage is full (${messageOf(cause)}). Give NATS more.`, { cause });
      }
      throw new Fault("UNAVAILABLE", `JetStream failed: ${messageOf(cause)}. Check NATS, and retry.`, {
        cause,
      });
    }
  }
}
