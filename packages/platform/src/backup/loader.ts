import { DeliverPolicy } from "@nats-io/jetstream";
import { headers } from "@nats-io/transport-node";
import { streams } from "@watchbill/protocol";
import type { Bus } from "../bus.ts";
import { type Packet, Streams } from "../streams.ts";
import { STREAM_NAMES } from "../topology.ts";
import type { Header, Message, Section } from "./archive.ts";
import { followersOf, QUEUES, TREES } from "./dump.ts";

/** Writes in flight. One connection keeps them in order. */
const WINDOW = 32;
/** What the target has written to these by itself stays. */
const ADDED_TO = [...QUEUES, streams.definitions, streams.freezes];

/**
 * Writes a backup's messages to streams that services may be connected to. A tree's keep their sequences,
 * which are the cursors of its events. Other streams go on after their old end, since the ids of
 * deliveries come from their sequences and must not be used again.
 */
export class Loader {
  readonly #bus: Bus;
  readonly #streams: Streams;
  readonly #writes: Promise<unknown>[] = [];
  #followers: (Header["followers"][number] & { startSeq?: number })[] = [];
  #lastSeq = 0;

  constructor(bus: Bus) {
    this.#bus = bus;
    this.#streams = new Streams(bus);
  }

  static packetOf(message: Message): Packet {
    const given = message.headers && headers();
    for (const [name, value] of Object.entries(message.headers ?? {})) given?.set(name, value);
    return { data: Buffer.from(message.data, "base64"), headers: given };
  }

  /** Or a gateway that is running would send a notice for every row of the past. */
  async removeFollowers({ followers }: Header): Promise<void> {
    this.#followers = followers.map((one) => ({ ...one }));
    for (const { stream_name: stream, name, config } of await followersOf(this.#bus)) {
      if (!followers.some((one) => one.stream === stream && one.config.durable_name === name))
        this.#followers.push({ stream, config, doneSeq: Number.POSITIVE_INFINITY });
      await this.#bus.manager.consumers.delete(stream, name);
    }
  }

  async begin({ stream, firstSeq, lastSeq }: Section): Promise<void> {
    await this.flush();
    const seq = TREES.includes(stream) ? firstSeq : lastSeq + 1;
    if (!ADDED_TO.includes(stream) && seq > 1) await this.#bus.manager.streams.purge(stream, { seq });
    this.#lastSeq = await this.#endOf(stream);
  }

  async write(message: Message): Promise<void> {
    await this.#reach(message);
    await this.#publish(message.subject, Loader.packetOf(message));
  }

  /** Lets the caller store something else in a message's place. */
  async instead(message: Message, store: () => Promise<void>): Promise<void> {
    await this.#reach(message);
    await this.flush();
    await store();
    this.#lastSeq = await this.#endOf(message.stream);
  }

  async flush(): Promise<void> {
    await Promise.all(this.#writes.splice(0));
  }

  async removeGaps(): Promise<void> {
    for (const [shard, stream] of TREES.entries())
      await this.#streams.purge({ stream, subject: gapOf(shard) });
  }

  /** Each goes on from where it was, or from the end if the backup does not know it. */
  async addFollowers(): Promise<void> {
    for (const { stream, config, startSeq } of this.#followers.splice(0)) {
      const { durable_name, filter_subject, ack_policy, ack_wait, max_ack_pending, inactive_threshold } =
        config;
      await this.#bus.manager.consumers.add(stream, {
        ...{ durable_name, filter_subject, ack_policy, ack_wait, max_ack_pending, inactive_threshold },
        deliver_policy: DeliverPolicy.StartSequence,
        opt_start_seq: startSeq ?? (await this.#endOf(stream)) + 1,
      });
    }
  }

  /** Takes back a load that failed, so that it can be tried again. Definitions and freezes do no harm. */
  async undo(): Promise<void> {
    await Promise.allSettled(this.#writes.splice(0));
    for (const stream of STREAM_NAMES.filter((name) => !ADDED_TO.includes(name)))
      await this.#bus.manager.streams.purge(stream);
    await this.addFollowers();
  }

  async #reach({ stream, seq }: Message): Promise<void> {
    const shard = TREES.indexOf(stream);
    while (shard >= 0 && this.#lastSeq + 1 < seq) await this.#publish(gapOf(shard), { data: Buffer.of() });
    for (const one of this.#followers)
      if (one.stream === stream && seq > one.doneSeq) one.startSeq ??= this.#lastSeq + 1;
  }

  async #endOf(stream: string): Promise<number> {
    return (await this.#streams.span({ stream, subject: ">" })).lastSeq;
  }

  async #publish(subject: string, { data, headers }: Packet): Promise<void> {
    const write = this.#bus.jetstream.publish(subject, data, { headers, timeout: 30_000 });
    // Its failure is thrown when its turn comes.
    write.catch(() => {});
    this.#lastSeq++;
    if (this.#writes.push(write) >= WINDOW) await this.#writes.shift();
  }
}

/** Stands in for a message that retention had removed. No tree's subject is this short. */
function gapOf(shard: number): string {
  return `wb.tree.${shard}.gap`;
}
