import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { z } from "zod";
import { anthropic } from "./anthropic.ts";
import { chatCompletions } from "./chat-completions.ts";
import { conversationOf } from "./conversation.ts";
import type { Format, Reply } from "./format.ts";
import { responses } from "./responses.ts";
import type { Script, ScriptedReply } from "./script.ts";

export type { Conversation, Script, ScriptedReply } from "./script.ts";

const CHARACTERS_PER_TOKEN = 4;

const ROUTES = new Map([
  ["POST /v1/messages", anthropic],
  ["POST /v1/chat/completions", chatCompletions],
  ["POST /v1/responses", responses],
]);

function tokensIn(content: string): number {
  return Math.max(1, Math.ceil(content.length / CHARACTERS_PER_TOKEN));
}

function complete(
  scripted: ScriptedReply,
  asked: { turn: number; body: string; outputTokensMax: number },
): Reply {
  const { reasoning, text = "", stop } = scripted;
  const calls = (scripted.calls ?? []).map(({ tool, arguments: input }, index) => ({
    id: `call_${asked.turn}_${index}`,
    tool,
    json: typeof input === "string" ? input : JSON.stringify(input ?? {}),
  }));
  const written = (reasoning ?? "") + text + calls.map(({ tool, json }) => tool + json).join("");
  const usage = scripted.usage ?? {
    inputTokens: tokensIn(asked.body),
    outputTokens: Math.min(tokensIn(written), asked.outputTokensMax),
  };
  return {
    id: `reply_${asked.turn}`,
    reasoning,
    text,
    calls,
    stop,
    usage: { cacheReadTokens: 0, cacheWriteTokens: 0, ...usage },
  };
}

function send(response: ServerResponse, { status, body }: { status: number; body: unknown }): void {
  response.writeHead(status, { "content-type": "application/json" });
  response.end(JSON.stringify(body));
}

function refuse(
  response: ServerResponse,
  format: Format,
  failure: Extract<ScriptedReply["fail"], object>,
): void {
  const { status, message = "The script failed this request.", retryAfterSeconds } = failure;
  if (retryAfterSeconds !== undefined) response.setHeader("retry-after", retryAfterSeconds);
  send(response, { status, body: format.error(status, message) });
}

async function answer(incoming: IncomingMessage, response: ServerResponse, script: Script): Promise<void> {
  const format = ROUTES.get(`${incoming.method} ${incoming.url?.split("?")[0]}`);
  if (!format)
    return refuse(response, chatCompletions, {
      status: 404,
      message: `Use ${[...ROUTES.keys()].join(" or ")}.`,
    });
  try {
    const body = await text(incoming);
    const parsed: unknown = JSON.parse(body);
    const request = format.read(parsed);
    const conversation = conversationOf(request, parsed);
    const scripted = await script(conversation);
    const { fail } = scripted;
    if (typeof fail === "object") return refuse(response, format, fail);
    if (fail === "billing" || fail === "overflow")
      return send(response, format.refusals[fail](request.model));

    const reply = complete(scripted, {
      turn: conversation.turn,
      body,
      outputTokensMax: request.outputTokensMax,
    });
    const { content, ending } = format.stream(reply, request);
    response.writeHead(200, { "content-type": "text/event-stream" });
    if (fail === "disconnect") return void response.write(content.join(""), () => response.destroy());
    for (const event of content) response.write(event);
    response.end(fail ? format.streamError : ending.join(""));
  } catch (error) {
    const message =
      error instanceof z.ZodError ? z.prettifyError(error) : String(Object(error).message ?? error);
    refuse(response, format, { status: 400, message });
  }
}

/** Serves Anthropic Messages, OpenAI Responses and Chat Completions on loopback. `url` has no `/v1`. */
export async function serveScriptedModel(script: Script): Promise<{ url: string; close(): Promise<void> }> {
  // Idle connections stay open, so a client never reuses one just as it closes.
  const server = createServer(
    { keepAliveTimeout: 0 },
    (incoming, response) => void answer(incoming, response, script),
  );
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
