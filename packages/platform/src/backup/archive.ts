import { createReadStream } from "node:fs";
import { pipeline as connect, type Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import type { ConsumerConfig } from "@nats-io/jetstream";
import { Fault, messageOf } from "@watchbill/protocol";
import { checkFormat } from "../topology.ts";

// A backup is JSON Lines in gzip, whose checksum and length show damage.

export interface Header {
  kind: "watchbill-backup";
  format: number;
  time: string;
  /** For each tree stream, its last sequence before the queues were read. */
  settled: Record<string, number>;
  /** How far each destination of notices had got. */
  followers: { stream: string; config: ConsumerConfig; doneSeq: number }[];
  /** The files of an embedded data folder's keys. */
  keys?: Record<string, string>;
}

/** Comes before a stream's messages. */
export interface Section {
  kind: "stream";
  stream: string;
  firstSeq: number;
  lastSeq: number;
}

export interface Message {
  kind: "message";
  stream: string;
  seq: number;
  subject: string;
  headers?: Record<string, string>;
  /** In base64. */
  data: string;
}

export type Line = Header | Section | Message;

const END = '{"kind":"end"}';
/** Above the largest message that NATS can carry, in base64. */
const LINE_LENGTH_MAX = 96 * 2 ** 20;

export async function writeArchive(lines: AsyncIterable<Line>, output: Writable): Promise<void> {
  async function* text(): AsyncGenerator<string> {
    for await (const line of lines) yield `${JSON.stringify(line)}\n`;
    yield `${END}\n`;
  }
  await pipeline(text(), createGzip(), output, { end: output !== process.stdout });
}

/** Readline would hold a thousand lines for a slow reader, and a line can be most of a megabyte. */
async function* linesOf(file: string): AsyncGenerator<string> {
  let rest = "";
  for await (const chunk of connect(createReadStream(file), createGunzip(), () => {}).setEncoding("utf8")) {
    const [first, ...more] = (chunk as string).split("\n");
    const lines = [rest + first, ...more];
    rest = lines.pop() ?? "";
    if (rest.length > LINE_LENGTH_MAX) throw new Error("a line is too long");
    yield* lines;
  }
}

/** The header comes first. Damage may show only at the end, so read it all before acting on any. */
export async function* readArchive(file: string): AsyncGenerator<Line> {
  let [begun, ended] = [false, false];
  try {
    for await (const text of linesOf(file)) {
      if (ended) throw new Error("it goes on after its end");
      ended = begun && text === END;
      if (ended) continue;
      const line: Line = JSON.parse(text);
      if ((line.kind === "watchbill-backup") === begun) throw new Error("it has no header");
      if (line.kind === "watchbill-backup") checkFormat(line.format, "The backup");
      begun = true;
      yield line;
    }
    if (!ended) throw new Error("it has no end");
  } catch (error) {
    if (error instanceof Fault) throw error;
    // The parser's message would quote the file, which may hold keys.
    const why = error instanceof SyntaxError ? "a line is not JSON" : messageOf(error);
    throw new Fault(
      "INVALID_REQUEST",
      `The file is cut short, damaged or not a backup (${why}). Use another copy.`,
    );
  }
}
