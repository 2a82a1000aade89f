import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";
import { type Conversation, type Script, serveScriptedModel } from "./index.ts";

const MESSAGES = "/v1/messages";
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

test("closing drops a request that is still waiting", async () => {
  const model = await serveScriptedModel(() => {
    void model.close();
    return new Promise(() => {});
  });
  await expect(post(model.url + CHAT, {})).rejects.toThrow("fetch failed");
});
