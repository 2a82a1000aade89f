// A model that answers at once, and a sink for traces. It prints its URL when it is ready.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Tally } from "./client.ts";
import { complete, type Message } from "./completion.ts";
import { countSpans } from "./spans.ts";

const tally: Tally = { turns: 0, spans: 0 };
const gapsMs: number[] = [];
let lastTurnMs = 0;

function answer(path: string | undefined, body: Buffer): [type: string, body: string] {
  switch (path) {
    case "/v1/chat/completions": {
      const messages: Message[] = JSON.parse(body.toString()).messages;
      const nowMs = performance.now();
      if (messages.at(-1)?.role === "tool") gapsMs.push(nowMs - lastTurnMs);
      lastTurnMs = nowMs;
      tally.turns++;
      return ["text/event-stream", complete(messages)];
    }
    case "/v1/traces":
      tally.spans += countSpans(body);
      return ["application/x-protobuf", ""];
    case "/v1/metrics":
      return ["application/x-protobuf", ""];
    case "/tally":
      return ["application/json", JSON.stringify(tally)];
    case "/gaps":
      return ["application/json", JSON.stringify(gapsMs.splice(0))];
    default:
      throw new Error(`Nothing is served at ${path}.`);
  }
}

// An idle connection is never closed, since a request that raced with the close would fail.
const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
  const pieces: Buffer[] = [];
  request.on("data", (piece: Buffer) => pieces.push(piece));
  request.on("end", () => {
    try {
      const [type, body] = answer(request.url, Buffer.concat(pieces));
      response.writeHead(200, { "content-type": type }).end(body);
    } catch (error) {
      response.writeHead(400).end(JSON.stringify({ error: { message: String(error) } }));
    }
  });
});
server.listen(0, "127.0.0.1", () =>
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`),
);
