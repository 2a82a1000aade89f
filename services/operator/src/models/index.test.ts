import { getEventListeners, once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { create } from "@bufbuild/protobuf";
import { ChatMessageSchema, ModelChoiceSchema, StopReason, ToolDefinitionSchema } from "@watchbill/protocol";
import { type Conversation, type ScriptedReply, serveScriptedModel } from "@watchbill/scripted-model";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { createModels, ModelError } from "./index.ts";

const KEY = "sk-test-0123456789";

const text = (value: string) => ({ case: "text", value });
const thought = (value: object) => ({ case: "reasoning", value });
const call = (id: string, json: string, name = "read") => ({
  case: "toolUse",
  value: { id, name, arguments: json },
});
const result = (id: string, said: string, isError = false) => ({
  case: "toolResult",
  value: { id, text: said, isError },
});
const said =
  (role: string) =>
  (...kinds: object[]) =>
    create(ChatMessageSchema, { role, blocks: kinds.map((kind) => ({ kind })) });
const user = said("user");
const assistant = said("assistant");
const sse = (...events: unknown[]) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");

function asker(provider: string, baseUrl: string, { listed = true, ...options } = {}) {
  const models = createModels({
    env: { ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY },
    endpoints: listed ? [{ provider, baseUrl }] : [],
    prices: {},
    ...options,
  });
  return (request = {}) =>
    models.ask({
      model: create(ModelChoiceSchema, { provider, id: "some-model", baseUrl, temperature: 0.2 }),
      system: "Be brief.",
      tools: [
        create(ToolDefinitionSchema, { name: "read", inputSchema: '{"type":"object","required":["path"]}' }),
      ],
      messages: [user(text("Hello"))],
      outputTokensMax: 100,
      signal: new AbortController().signal,
      onText() {},
      ...request,
    });
}

async function scripted(reply: ScriptedReply) {
  const seen: Conversation[] = [];
  const { url, close } = await serveScriptedModel((conversation) => {
    seen.push(conversation);
    return reply;
  });
  onTestFinished(close);
  return { url, seen };
}

async function serve(answer: (response: ServerResponse) => unknown) {
  const seen: IncomingMessage[] = [];
  const server = createServer((request, response) => {
    seen.push(request.resume());
    answer(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, seen };
}

afterEach(() => vi.unstubAllEnvs());

describe.each(["anthropic", "openai-compatible"])("%s", (provider) => {
  test.each(["", "/", "/v1", "/v1/"])(
    "streams text, calls and usage from a URL ending in %j",
    async (suffix) => {
      const usage = { inputTokens: 12, outputTokens: 7 };
      const calls = [
        { tool: "read", arguments: { path: "é😀" } },
        { tool: "read", arguments: '{"path":' },
        { tool: "read", arguments: "" },
      ];
      const { url, seen } = await scripted({ text: "Looking 👀", calls, usage });
      const deltas: string[] = [];
      const reply = await asker(provider, url + suffix)({ onText: (delta) => deltas.push(delta) });
      expect(reply).toMatchObject({ stop: StopReason.COMPLETE, usage });
      expect(reply.blocks).toEqual(
        assistant(
          text("Looking 👀"),
          call("call_1_0", '{"path":"é😀"}'),
          call("call_1_1", '{"path":'),
          call("call_1_2", "{}"),
        ).blocks,
      );
      expect(deltas).toEqual(["Loo", "kin", "g 👀"]);
      expect(seen).toMatchObject([
        { model: "some-model", system: "Be brief.", tools: ["read"], body: { max_tokens: 100 } },
      ]);
    },
  );

  test.each([
    { stop: "length", expected: StopReason.CUT_OFF },
    { stop: "refusal", expected: StopReason.REFUSED },
  ])("reports a $stop stop", async ({ stop, expected }) => {
    const { url } = await scripted({ stop });
    expect(await asker(provider, url)()).toMatchObject({ blocks: [], stop: expected });
  });

  test.each([
    {
      why: "broken arguments",
      history: [assistant(call("a", '{"path":')), user(result("a", "bad JSON", true))],
    },
    { why: "arguments that are no object", history: [assistant(call("a", "[1]")), user(result("a", "no"))] },
    { why: "a made-up name", history: [assistant(call("a", "{}", "fs.read file")), user(result("a", "no"))] },
    { why: "an empty result", history: [assistant(text(""), call("a", "{}")), user(result("a", ""))] },
    {
      why: "text after a result",
      history: [assistant(call("a", "{}")), user(result("a", "ok"), text("Hurry"))],
    },
    {
      why: "text before a result",
      history: [assistant(call("a", "{}")), user(text("Hurry")), user(result("a", "ok"))],
    },
    { why: "an empty reply", history: [assistant(), user(text("Go on")), user(text("Please"))] },
    { why: "a blank reply", history: [assistant(text(" \n")), user(text("Go on"))] },
    { why: "only unsigned reasoning", history: [assistant(thought({ text: "Hm" })), user(text("Go on"))] },
  ])("sends a valid history that has $why", async ({ history }) => {
    const { url, seen } = await scripted({ text: "ok" });
    await asker(provider, url)({ system: "", tools: [], messages: [user(text("Hello")), ...history] });
    expect(seen).toMatchObject([{ turn: 2, prompt: "Hello" }]);
  });

  test.each([
    { status: 400, retryable: false, remedy: "some-model is current" },
    { status: 401, retryable: false, remedy: "_API_KEY" },
    { status: 402, retryable: false, remedy: "Add credit" },
    { status: 404, retryable: false, remedy: "may be retired" },
    { status: 429, retryable: true, remedy: "Try again", retryAfterSeconds: 3, retryAfterMs: 3000 },
    { status: 529, retryable: true, remedy: "Try again" },
  ])(
    "explains $status once, without the key",
    async ({ status, retryable, remedy, retryAfterSeconds, retryAfterMs }) => {
      const { url, seen } = await scripted({ fail: { status, message: `No, ${KEY}`, retryAfterSeconds } });
      const error = await asker(provider, url)().catch((thrown) => thrown);
      expect(error).toBeInstanceOf(ModelError);
      expect(error).toMatchObject({ retryable, retryAfterMs, billable: false });
      expect(error.message).toContain("(No, [key])");
      expect(error.message).toContain(remedy);
      expect(seen).toHaveLength(1);
    },
  );

  const failing = (error: object) => JSON.stringify({ type: "error", error });
  const stream = { "content-type": "text/event-stream" };
  test.each([
    {
      why: "a spent quota",
      answer: (to) => to.writeHead(429).end(failing({ type: "insufficient_quota" })),
      error: { retryable: false, billable: false },
    },
    {
      why: "a spending limit",
      answer: (to) =>
        to.writeHead(429).end(failing({ details: { error_code: "enforced_spend_limit_reached" } })),
      error: { retryable: false, billable: false },
    },
    {
      why: "overload inside the stream",
      answer: (to) => to.writeHead(200, stream).end(`data: ${failing({ type: "overloaded_error" })}\n\n`),
      error: { retryable: true, billable: true },
    },
    {
      why: "a spent quota inside the stream",
      answer: (to) => to.writeHead(200, stream).end(`data: ${failing({ code: "insufficient_quota" })}\n\n`),
      error: { retryable: false, billable: true },
    },
    {
      why: "a stream that ends early",
      answer: (to) => to.writeHead(200, stream).end(sse({ type: "ping" })),
      error: { retryable: true, billable: true },
    },
    {
      why: "a stream that is not JSON",
      answer: (to) => to.writeHead(200, stream).end(`data: ${KEY}\n\n`),
      error: { retryable: true, billable: true, message: expect.not.stringContaining("sk-") },
    },
    {
      why: "a web page",
      answer: (to) => to.writeHead(200, { "content-type": "text/html" }).end("<p>Sign in</p>"),
      error: { retryable: false, message: expect.stringContaining("Correct the base URL") },
    },
    {
      why: "a redirect",
      answer: (to) => to.writeHead(307, { location: "/elsewhere" }).end(),
      error: { retryable: false, message: expect.stringContaining("not followed") },
    },
    { why: "a hang-up", answer: (to) => to.destroy(), error: { retryable: true, billable: false } },
  ])("fails on $why", async ({ answer, error }) => {
    const { url, seen } = await serve(answer);
    await expect(asker(provider, url)()).rejects.toMatchObject({ name: "ModelError", ...error });
    expect(seen).toHaveLength(1);
  });

  test("gives up on a stream that stalls", async () => {
    const { url } = await serve((to) => to.writeHead(200, stream).write(": wait\n\n"));
    await expect(asker(provider, url, { silenceMsMax: 1000 })()).rejects.toMatchObject({
      retryable: true,
      billable: true,
    });
  });

  test("returns no calls from a connection that drops", async () => {
    const { url } = await scripted({ calls: [{ tool: "read", arguments: {} }], fail: "disconnect" });
    await expect(asker(provider, url)()).rejects.toMatchObject({ retryable: true, billable: true });
  });

  test.each([false, true])("hangs up when aborted (stream begun: %s)", async (begun) => {
    const controller = new AbortController();
    const reason = new Error("cancelled");
    const opening = { type: "content_block_start", content_block: { type: "text", text: "a" } };
    let closed;
    const { url } = await serve((to) => {
      closed = once(to, "close");
      if (begun) to.writeHead(200, stream).write(sse({ ...opening, choices: [{ delta: { content: "a" } }] }));
      else controller.abort(reason);
    });
    const asking = asker(
      provider,
      url,
    )({ signal: controller.signal, onText: () => controller.abort(reason) });
    await expect(asking).rejects.toBe(reason);
    await closed;
  });

  test("leaves no listener on a signal that a run reuses", async () => {
    const ask = asker(provider, (await scripted({ text: "ok" })).url);
    const { signal } = new AbortController();
    for (let turn = 0; turn < 12; turn++) await ask({ signal });
    await expect.poll(() => getEventListeners(signal, "abort")).toEqual([]);
  });

  test.each([
    { listed: true, authorization: `Bearer ${KEY}` },
    { listed: false, authorization: undefined },
  ])(
    "sends nothing from process.env, and a key only if listed ($listed)",
    async ({ listed, authorization }) => {
      for (const name of [
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "OPENAI_API_KEY",
        "OPENAI_ADMIN_KEY",
        "OPENAI_ORG_ID",
      ])
        vi.stubEnv(name, "ambient");
      for (const name of ["ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"])
        vi.stubEnv(name, "x-extra: ambient");
      const { url, seen } = await serve((to) => to.writeHead(401).end());
      await expect(asker(provider, url, { listed })()).rejects.toThrow(listed ? "Check" : "No key was sent");
      expect(seen[0].headers.authorization).toBe(authorization);
      expect(seen[0].rawHeaders).not.toContainEqual(expect.stringContaining("ambient"));
    },
  );
});

test("Anthropic gets its thinking back in order, cache breakpoints and no temperature", async () => {
  const { url, seen } = await scripted({ reasoning: "" });
  const { signature } = (await asker("anthropic", url)()).blocks[0].kind.value;
  seen.length = 0;
  const reply = assistant(thought({ signature }), thought({ redacted: "hidden" }), call("a", '{"n":1}'));
  await asker("anthropic", url)({ messages: [user(text("Hello")), reply, user(result("a", "no", true))] });
  const cache_control = { type: "ephemeral" };
  expect(seen[0].body).toMatchObject({ cache_control, system: [{ cache_control }] });
  expect(seen[0].body.messages[1].content).toEqual([
    { type: "thinking", thinking: "", signature },
    { type: "redacted_thinking", data: "hidden" },
    { type: "tool_use", id: "a", name: "read", input: { n: 1 } },
  ]);
  expect(seen[0].results).toEqual([{ tool: "read", arguments: { n: 1 }, text: "no", isError: true }]);
});

test.each([
  { provider: "deepseek", delta: { reasoning_content: "Hm" }, resent: { reasoning_content: "Hm" } },
  { provider: "deepseek", delta: {}, resent: { reasoning_content: "" } },
  { provider: "ollama", delta: { reasoning: "Hm" }, resent: { reasoning: "Hm" } },
  { provider: "openai-compatible", delta: { reasoning: "Hm" }, resent: { reasoning: "Hm" } },
  { provider: "openai-compatible", delta: {}, resent: {} },
])("$provider gets $resent back", async ({ provider, delta, resent }) => {
  const first = await serve((to) =>
    to.end(sse({ choices: [{ delta: { ...delta, content: "Hi" }, finish_reason: "stop" }] })),
  );
  const { blocks, usage } = await asker(provider, first.url)();
  expect(usage).toBeUndefined();
  const { url, seen } = await scripted({ text: "ok" });
  await asker(
    provider,
    url,
  )({ messages: [user(text("Hello")), { role: "assistant", blocks }, user(text("More"))] });
  expect(seen[0].body.messages[2]).toEqual({ role: "assistant", content: "Hi", ...resent });
  expect(seen[0].body.temperature).toBe(0.2);
});

test("calls that share an index are told apart by id", async () => {
  const whole = (id: string) => ({
    choices: [{ delta: { tool_calls: [{ index: 0, id, function: { name: "read", arguments: "{}" } }] } }],
  });
  const { url } = await serve((to) =>
    to.end(sse(whole("a"), whole("b"), { choices: [{ finish_reason: "tool_calls" }] })),
  );
  expect((await asker("ollama", url)()).blocks).toEqual(assistant(call("a", "{}"), call("b", "{}")).blocks);
});

test("connections are reused", async () => {
  const { url, seen } = await serve((to) =>
    to.end(`${sse({ choices: [{ finish_reason: "stop" }] })}data: [DONE]\n\n`),
  );
  const ask = asker("ollama", url);
  for (let turn = 0; turn < 10; turn++) await ask();
  expect(new Set(seen.map(({ socket }) => socket)).size).toBeLessThanOrEqual(2);
});
