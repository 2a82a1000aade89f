import type { ConsumerInfo } from "@nats-io/jetstream";
import type { MsgHdrs } from "@nats-io/transport-node";
import { SHARDS, streams } from "@watchbill/protocol";
import type { Bus } from "../bus.ts";
import { Streams } from "../streams.ts";
import { FORMAT, STREAM_NAMES } from "../topology.ts";
import type { Header, Line, Message, Section } from "./archive.ts";

/** A timer that falls due moves to the work queue, so that one is read after it. */
export const QUEUES: string[] = [streams.intake, streams.timers, streams.work];
export const TREES: string[] = Array.from({ length: SHARDS }, (_, shard) => streams.tree(shard));
/** A record that is rewritten moves to the end of these, so they are read to wherever that is by then. */
const REWRITTEN = [streams.rates, streams.incidents, streams.deliveries];
/**
 * Approvals go first, since they are removed when they are decided. Retention removes a started row, the
 * tree and then the finished row, so in the opposite order a tree that it cuts short never looks unfinished.
 */
const BEFORE_TREES = [streams.approvals, streams.finished];
const AFTER_TREES = STREAM_NAMES.filter(
  (name) => ![...QUEUES, ...REWRITTEN, ...BEFORE_TREES, ...TREES].includes(name),
);

export async function followersOf(bus: Bus): Promise<ConsumerInfo[]> {
  const found: ConsumerInfo[] = [];
  for (const stream of STREAM_NAMES.filter((name) => !QUEUES.includes(name))) {
    for await (const info of bus.manager.consumers.list(stream))
      if (info.config.durable_name) found.push(info);
  }
  return found;
}

function lineOf(
  stream: string,
  { seq, subject, data }: { seq: number; subject: string; data: Uint8Array },
  given?: MsgHdrs,
): Message {
  // The server's own are conditions of the first write.
  const names = given?.keys().filter((name) => !/^nats-/i.test(name)) ?? [];
  const headers = Object.fromEntries(names.map((name) => [name, given?.get(name) ?? ""]));
  const text = Buffer.from(data).toString("base64");
  return { kind: "message", stream, seq, subject, data: text, ...(names.length > 0 && { headers }) };
}

async function* read(source: Streams, section: Section): AsyncGenerator<Line> {
  const { stream } = section;
  const all = { stream, subject: ">" };
  const lastSeq = REWRITTEN.includes(stream) ? Number.POSITIVE_INFINITY : section.lastSeq;
  yield section;
  for (let seq = 0; seq < lastSeq; ) {
    const next = await source.next(all, seq);
    if (!next || next.seq > lastSeq) return;
    yield lineOf(stream, next, next.header);
    seq = next.seq;
    // A queue allows no second consumer.
    if (QUEUES.includes(stream)) continue;
    for await (const message of source.bulk(all, seq)) {
      if (message.seq > lastSeq) return;
      yield lineOf(stream, message, message.headers);
      seq = message.seq;
    }
  }
}

/**
 * All that a live system has stored. The queues are read before the journals are cut off, so a message
 * that has left its queue is in a journal, and none comes from a later time than its tree. A tree lies in
 * one stream, and so is cut at one instant. What was queued in between is for the restore to send again.
 */
export async function* dump(bus: Bus, keys: Header["keys"]): AsyncGenerator<Line> {
  const source = new Streams(bus);
  const cutOne = async (stream: string): Promise<Section> => ({
    kind: "stream",
    stream,
    ...(await source.span({ stream, subject: ">" })),
  });
  const cut = (names: string[]): Promise<Section[]> => Promise.all(names.map(cutOne));

  const time = new Date().toISOString();
  const followers = (await followersOf(bus)).map(
    ({ stream_name, config, ack_floor, delivered, ...info }) => ({
      stream: stream_name,
      config,
      // The floor stays at 0 until the first acknowledgement, wherever the consumer began.
      doneSeq: info.num_ack_pending === 0 ? delivered.stream_seq : ack_floor.stream_seq,
    }),
  );
  const settled = Object.fromEntries((await cut(TREES)).map(({ stream, lastSeq }) => [stream, lastSeq]));
  yield { kind: "watchbill-backup", format: FORMAT, time, settled, followers, keys };
  for (const stream of [...QUEUES, ...REWRITTEN]) yield* read(source, await cutOne(stream));

  // A finished row must have its whole tree, and a tree all that it points to.
  const finished = await cutOne(streams.finished);
  const trees = await cut(TREES);
  const sections = [await cutOne(streams.approvals), finished, ...trees, ...(await cut(AFTER_TREES))];
  for (const section of sections) yield* read(source, section);
}
