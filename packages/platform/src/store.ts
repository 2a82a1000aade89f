import { type DescMessage, fromBinary, type MessageShape, toBinary } from "@bufbuild/protobuf";
import type { StoredMsg } from "@nats-io/jetstream";
import { headers } from "@nats-io/transport-node";
import { type Address, required } from "@watchbill/protocol";
import type { Bus } from "./bus.ts";
import { digestOf } from "./digest.ts";
import { type Packet, Streams } from "./streams.ts";

export interface Stored<T> {
  seq: number;
  subject: string;
  value: T;
}

/** Well under the 1 MiB that a server allows by default. */
const PIECE_BYTES = 512 * 1024;
/** For fewer records, asking for each is quicker than making a consumer. */
const BULK_FROM = 32;
/** Its value is the stream, the pieces' common subject, and their number. */
const OVERFLOW_HEADER = "Watchbill-Overflow";

/** Protobuf records of any size in JetStream, the only store that Watchbill has. */
export class Store {
  readonly #streams: Streams;

  constructor(bus: Bus) {
    this.#streams = new Streams(bus);
  }

  /** At least once. */
  async push<D extends DescMessage>(address: Address, schema: D, value: MessageShape<D>): Promise<void> {
    await this.#streams.push(address, await this.#pack(address, toBinary(schema, value)));
  }

  /** Gives the new sequence, or nothing if the subject's last record is no longer `afterSeq`. */
  async append<D extends DescMessage>(
    address: Address,
    schema: D,
    { value, afterSeq }: { value: MessageShape<D>; afterSeq: number },
  ): Promise<number | undefined> {
    return this.#streams.append(address, await this.#pack(address, toBinary(schema, value)), afterSeq);
  }

  /** Stores the record unless the subject has one, and gives whichever is first there. */
  async putFirst<D extends DescMessage>(
    address: Address,
    schema: D,
    value: MessageShape<D>,
  ): Promise<Stored<MessageShape<D>>> {
    for (;;) {
      const seq = await this.append(address, schema, { value, afterSeq: 0 });
      const first = seq ? { seq, subject: address.subject, value } : await this.next(address, schema, 0);
      if (first) return first;
    }
  }

  async last<D extends DescMessage>(
    address: Address,
    schema: D,
  ): Promise<Stored<MessageShape<D>> | undefined> {
    return this.#read(schema, await this.#streams.last(address));
  }

  async next<D extends DescMessage>(
    address: Address,
    schema: D,
    afterSeq: number,
  ): Promise<Stored<MessageShape<D>> | undefined> {
    return this.#read(schema, await this.#streams.next(address, afterSeq));
  }

  async *oldestFirst<D extends DescMessage>(
    address: Address,
    schema: D,
    afterSeq = 0,
  ): AsyncGenerator<Stored<MessageShape<D>>> {
    let record = await this.next(address, schema, afterSeq);
    for (; record; record = await this.next(address, schema, record.seq)) yield record;
  }

  /** Like `oldestFirst`, but what follows the first few comes in bulk. That needs the right to make a consumer. */
  async *quickly<D extends DescMessage>(
    address: Address,
    schema: D,
    afterSeq: number,
  ): AsyncGenerator<Stored<MessageShape<D>>> {
    let [seq, count] = [afterSeq, 0];
    for await (const record of this.oldestFirst(address, schema, seq)) {
      yield record;
      seq = record.seq;
      if (++count === BULK_FROM) break;
    }
    if (count < BULK_FROM) return;
    for await (const message of this.#streams.bulk(address, seq)) {
      seq = message.seq;
      yield { seq, subject: message.subject, value: await this.unpack(schema, message) };
    }
    yield* this.oldestFirst(address, schema, seq);
  }

  span(address: Address): Promise<{ firstSeq: number; lastSeq: number }> {
    return this.#streams.span(address);
  }

  /** For a stream that holds one kind of record, and loses them mostly from its start. */
  async *newestFirst<D extends DescMessage>(
    address: Address,
    schema: D,
    beforeSeq = Number.POSITIVE_INFINITY,
  ): AsyncGenerator<Stored<MessageShape<D>>> {
    const { firstSeq, lastSeq } = await this.#streams.span(address);
    for (let seq = Math.min(lastSeq, beforeSeq - 1); seq >= Math.max(firstSeq, 1); seq--) {
      const record = await this.#read(schema, await this.#streams.at(address, seq));
      if (record) yield record;
    }
  }

  remove(address: Address): Promise<void> {
    return this.#streams.purge(address);
  }

  /** Decodes a message that this class stored, fetching its pieces if it has any. */
  async unpack<D extends DescMessage>(schema: D, packet: Packet): Promise<MessageShape<D>> {
    const overflow = packet.headers?.get(OVERFLOW_HEADER);
    if (!overflow) return fromBinary(schema, packet.data);
    const [stream = "", subject, count] = overflow.split(" ");
    const pieces = await Promise.all(
      Array.from({ length: Number(count) }, (_, at) =>
        this.#streams.last({ stream, subject: `${subject}-${at}` }),
      ),
    );
    return fromBinary(schema, Buffer.concat(pieces.map((piece) => required(piece, "content").data)));
  }

  async #read<D extends DescMessage>(
    schema: D,
    message?: StoredMsg,
  ): Promise<Stored<MessageShape<D>> | undefined> {
    if (!message) return undefined;
    return {
      seq: message.seq,
      subject: message.subject,
      value: await this.unpack(schema, { data: message.data, headers: message.header }),
    };
  }

  async #pack({ overflow }: Address, data: Uint8Array): Promise<Packet> {
    if (!overflow || data.length <= PIECE_BYTES) return { data };
    const digest = digestOf(data);
    const subject = `${overflow.subject}.${digest}`;
    const count = Math.ceil(data.length / PIECE_BYTES);
    for (let at = 0; at < count; at++) {
      const piece = { data: data.subarray(at * PIECE_BYTES, (at + 1) * PIECE_BYTES) };
      await this.#streams.append({ stream: overflow.stream, subject: `${subject}-${at}` }, piece, 0);
    }
    const pointer = headers();
    pointer.set(OVERFLOW_HEADER, `${overflow.stream} ${subject} ${count}`);
    // The digest is the body, so that equal bodies still mean equal records.
    return { data: Buffer.from(digest), headers: pointer };
  }
}
