import { pipeline } from "node:stream/promises";
import { create, toJsonString } from "@bufbuild/protobuf";
import { EventSchema } from "@watchbill/protocol";
import type { FastifyReply } from "fastify";
import type { Output } from "../api/contract.ts";

/** Keeps proxies from closing the stream of a run that waits for hours. */
const KEEP_ALIVE_MS = 15_000;

async function* frames(events: AsyncIterable<Output<"watchRun">>): AsyncGenerator<string> {
  for await (const { event, cursor } of events) {
    const data = toJsonString(EventSchema, create(EventSchema, event));
    yield `${cursor ? `id: ${cursor}\n` : ""}event: ${event?.type}\ndata: ${data}\n\n`;
  }
}

/** Events are read only as fast as the caller takes them. */
export async function sendEvents(
  reply: FastifyReply,
  events: AsyncIterable<Output<"watchRun">>,
): Promise<void> {
  void reply.hijack();
  const response = reply.raw;
  response.writeHead(200, {
    "content-type": "text/event-stream",
    "cache-control": "no-store",
    "x-accel-buffering": "no",
  });
  response.flushHeaders();
  const keepAlive = setInterval(
    () => response.writable && !response.writableNeedDrain && response.write(":\n\n"),
    KEEP_ALIVE_MS,
  );
  // A failure breaks the connection, and the caller resumes from its last id.
  await pipeline(frames(events), response).catch(() => {});
  clearInterval(keepAlive);
}
