import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";
import { type Conversation, type Script, serveScriptedModel } from "./index.ts";

const MESSAGES = "/v1/messages";
const RESPONSES = "/v1/responses";
const CHAT = "/v1/chat/completions";

async function serve(script: Script): Promise<string> {
  const { url, close } = await serveScriptedModel(script);
  onTestFinished(close);
  return url;
}

const user = (content: unknown) => ({ role: "user", content });
const hello = user("Hello");
const base = { model: "m", max_tokens: 50, stream: true, messages: [hello] };
const post = (url: string, body: object) =>
  fetch(url, { method: "POST", body: JSON.stringify({ ...base, ...body }) });

const use = { role: "assistant", content: [{ type: "tool_use", id: "a", name: "read", input: { n: 1 } }] };
const result = { type: "tool_result", tool_use_id: "a", content: "ok" };
const call = (json = '{"n":1}') => ({
  role: "assistant",
  tool_calls: [{ id: "a", type: "function", function: { name: "read", arguments: json } }],
});
const tool = { role: "tool", tool_call_id: "a", content: "ok" };
const chatTools = [{ type: "function", function: { name: "read" } }];
const cached = { type: "text", text: "a", cache_control: { type: "ephemeral" } };
const items = (...input) => ({ path: RESPONSES, max_tokens: undefined, input: [hello, ...input] });
const reply = { text: "Looking", calls: [{ tool: "read", arguments: { path: "😀" } }] };

test("Anthropic's SDK reads its stream", async () => {
  const client = new Anthropic({ baseURL: await serve(() => reply), apiKey: "none" });
  expect(await client.messages.stream({ ...base, max_tokens: 2 }).finalMessage()).toMatchObject({
    content: [{ text: "Looking" }, { name: "read", input: { path: "😀" } }],
    stop_reason: "tool_use",
    usage: { output_tokens: 2 },
  });
});

test("OpenAI's SDK reads its stream", async () => {
  const client = new OpenAI({ baseURL: `${await serve(() => reply)}/v1`, apiKey: "none" });
  const stream = client.chat.completions.stream({
    ...base,
    max_tokens: 2,
    stream_options: { include_usage: true },
  });
  expect(await stream.finalChatCompletion()).toMatchObject({
    choices: [
      {
        message: {
          content: "Looking",
          tool_calls: [{ function: { name: "read", arguments: '{"path":"😀"}' } }],
        },
        finish_reason: "tool_calls",
      },
    ],
    usage: { completion_tokens: 2 },
  });
});

test.each([
  {
    path: MESSAGES,
    system: "Be brief.",
    tools: [{ name: "read", input_schema: { type: "object" } }],
    messages: [hello, use, user([result, { type: "text", text: "Hurry" }])],
  },
  {
    path: CHAT,
    tools: [{ type: "function", function: { name: "read" } }],
    messages: [{ role: "system", content: "Be brief." }, hello, call(), tool, user("Hurry")],
  },
])("a script sees the same conversation on $path", async ({ path, ...body }) => {
  let seen: Conversation | undefined;
  const url = await serve((conversation) => {
    seen = conversation;
    return {};
  });
  await post(url + path, body);
  expect(seen).toEqual({
    model: "m",
    system: "Be brief.",
    tools: ["read"],
    turn: 2,
    prompt: "Hello",
    userTexts: ["Hello", "Hurry"],
    results: [{ tool: "read", arguments: { n: 1 }, text: "ok", isError: false }],
    reasoning: [],
    body: { ...base, ...body },
  });
});

test.each([
  { path: MESSAGES, says: "has no result", messages: [hello, use, hello] },
  { path: MESSAGES, says: "answers no call", messages: [user([result])] },
  { path: MESSAGES, says: "answers no call", messages: [hello, use, user([result, result])] },
  {
    path: MESSAGES,
    says: "ahead of any text",
    messages: [hello, use, user([{ type: "text", text: "a" }, result])],
  },
  { path: MESSAGES, says: "ids must be unique", messages: [hello, use, user([result]), use, user([result])] },
  { path: MESSAGES, says: "end with a user", messages: [hello, { role: "assistant", content: "So" }] },
  { path: MESSAGES, says: "must not be blank", messages: [user(" ")] },
  {
    path: MESSAGES,
    says: "messages[1].content",
    messages: [hello, { role: "assistant", content: [] }, hello],
  },
  { path: MESSAGES, says: "tools[0].name", tools: [{ name: "a.b", input_schema: { type: "object" } }] },
  { path: MESSAGES, says: "temperature", temperature: 0 },
  { path: MESSAGES, says: "cannot be forced", tool_choice: { type: "any" } },
  { path: MESSAGES, says: "given a budget", thinking: { type: "enabled", budget_tokens: 1024 } },
  { path: MESSAGES, says: "At most 4", system: Array(5).fill(cached) },
  { path: MESSAGES, says: "tool_use_id", messages: [user([{ ...result, tool_use_id: "a:0" }])] },
  { path: MESSAGES, says: "anyOf", tools: [{ name: "a", input_schema: { type: "object", anyOf: [] } }] },
  { ...items(), says: "max_tokens", max_tokens: 50 },
  { ...items(), says: "temperature", temperature: 1 },
  { ...items(), says: "Encrypted content", model: "gpt-4o", include: ["reasoning.encrypted_content"] },
  { ...items({ type: "reasoning", id: "rs_1", summary: [] }, hello), says: "needs its encrypted_content" },
  {
    ...items({ type: "function_call", id: "fc_1", call_id: "a", name: "read", arguments: "{}" }),
    says: "without its reasoning",
  },
  {
    path: CHAT,
    says: "passed back",
    model: "deepseek-flash",
    tools: chatTools,
    messages: [hello, call(), tool],
  },
  { path: CHAT, says: "tool_choice", model: "deepseek-flash", tool_choice: "required" },
  { path: CHAT, says: "max_completion_tokens", model: "gpt-6-luna" },
  { path: CHAT, says: "temperature", model: "gpt-6-luna", max_tokens: undefined, temperature: 0.7 },
  { path: CHAT, says: "Use /v1/responses", model: "gpt-6-luna", max_tokens: undefined, tools: chatTools },
  { path: CHAT, says: "has no result", messages: [hello, call(), hello, tool] },
  { path: CHAT, says: "answers no call", messages: [hello, tool] },
  { path: CHAT, says: "must be JSON", messages: [hello, call("{"), tool] },
  { path: CHAT, says: "end with a user", messages: [hello, { role: "assistant", content: "So" }] },
  { path: CHAT, says: "must not be empty", messages: [user("")] },
  { path: CHAT, says: "needs content", messages: [hello, { role: "assistant", content: null }, hello] },
  { path: CHAT, says: "function.name", tools: [{ type: "function", function: { name: "a".repeat(65) } }] },
  { path: CHAT, says: "only streams", stream: false },
  { path: CHAT, says: "the script ran" },
])("$path answers 400: $says", async ({ path, says, ...body }) => {
  const url = await serve(() => {
    throw new Error("the script ran");
  });
  const response = await post(url + path, body);
  expect(response.status).toBe(400);
  expect((await response.json()).error.message).toContain(says);
});

test.each([
  { change: "nothing", status: 200 },
  { change: "a cache breakpoint", status: 200, first: user([{ ...cached, text: "Hello" }]) },
  { change: "the model", status: 200, model: "other", system: "New." },
  { change: "the system prompt", status: 400, system: "New." },
  { change: "the tools", status: 400, tools: [{ name: "read", input_schema: { type: "object" } }] },
  { change: "an earlier message", status: 400, first: user("Hi") },
  { change: "its text", status: 400, edit: { thinking: "Oh" } },
  { change: "its signature", status: 400, edit: { signature: "made-up" } },
])(
  "thinking sent back with $change changed gets $status",
  async ({ change: _, status, first = hello, edit, ...body }) => {
    const url = await serve(() => ({ reasoning: "Hm", text: "So" }));
    const { content } = await new Anthropic({ baseURL: url, apiKey: "none" }).messages
      .stream(base)
      .finalMessage();
    const sent = { role: "assistant", content: [{ ...content[0], ...edit }, content[1]] };
    expect((await post(url + MESSAGES, { ...body, messages: [first, sent, hello] })).status).toBe(status);
  },
);

test("Ollama sends calls whole under one index, and ignores the new name for the limit", async () => {
  const url = await serve(() => ({ reasoning: "H", calls: [...reply.calls, ...reply.calls] }));
  const body = {
    model: "qwen3:8b",
    max_tokens: undefined,
    max_completion_tokens: 1,
    stream_options: { include_usage: true },
  };
  const sent = await (await post(url + CHAT, body)).text();
  expect(sent.match(/"index":0,"id":"call_\w{8}".*😀/g)).toHaveLength(2);
  expect(sent).toMatch(/"reasoning":"H".*"completion_tokens":9/s);
});

test("closing drops a request that is still waiting", async () => {
  const model = await serveScriptedModel(() => {
    void model.close();
    return new Promise(() => {});
  });
  await expect(post(model.url + CHAT, {})).rejects.toThrow("fetch failed");
});
