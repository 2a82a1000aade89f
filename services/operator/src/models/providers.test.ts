import { create } from "@bufbuild/protobuf";
import { ChatMessageSchema, ModelChoiceSchema, ToolDefinitionSchema } from "@watchbill/protocol";
import { serveScriptedModel } from "@watchbill/scripted-model";
import { describe, expect, onTestFinished, test } from "vitest";
import { createModels } from "./index.ts";

const MODELS = [
  "anthropic/claude-sonnet-5-6",
  "openai/gpt-6.2-sol",
  "openai/gpt-4o",
  "deepseek/deepseek-flash",
  "ollama/qwen3:8b",
  "openai-compatible/gpt-5.2",
];

const message = (role, ...kinds) =>
  create(ChatMessageSchema, { role, blocks: kinds.map((kind) => ({ kind })) });
const hello = message("user", { case: "text", value: "Hello" });
const call = (id, n) => ({ case: "toolUse", value: { id, name: "read", arguments: `{"n":${n}}` } });
const result = (id, n) => ({ case: "toolResult", value: { id, text: `${n}` } });

async function asker(script, options = {}) {
  const seen = [];
  const { url, close } = await serveScriptedModel((conversation) => {
    seen.push(conversation);
    return script(conversation);
  });
  onTestFinished(close);
  const models = createModels({ env: {}, endpoints: [], prices: {}, ...options });
  const ask = (name, request = {}) => {
    const [provider, id] = name.split("/");
    return models.ask({
      model: create(ModelChoiceSchema, { provider, id, baseUrl: url, temperature: 0.7 }),
      system: "Be brief.",
      tools: [create(ToolDefinitionSchema, { name: "read", inputSchema: '{"anyOf":[{"required":["n"]}]}' })],
      messages: [hello],
      outputTokensMax: 100,
      signal: new AbortController().signal,
      onText() {},
      ...request,
    });
  };
  return { ask, seen };
}

describe.each(MODELS)("%s", (model) => {
  test.each([
    {
      fail: "billing",
      error: { retryable: false, overflow: false, message: expect.stringContaining("credit") },
    },
    { fail: "overflow", error: { retryable: false, overflow: true, billable: false } },
    { fail: "stream-error", error: { retryable: true, overflow: false, billable: true } },
  ])("tells $fail from other failures", async ({ fail, error }) => {
    const { ask } = await asker(() => ({ text: "So", fail }));
    await expect(ask(model)).rejects.toMatchObject(error);
  });

  test("takes calls that it did not make, and each request extends the last", async () => {
    const { ask, seen } = await asker(() => ({ text: "ok" }));
    const turns = [["functions.read:0"], ["x".repeat(80)], ["a", "a"], ["a"], ["call_n5", "call_n0"]];
    const messages = [hello];
    let count = 0;
    for (const ids of turns) {
      const numbered = ids.map((id) => [id, count++]);
      messages.push(message("assistant", ...numbered.map(([id, n]) => call(id, n))));
      messages.push(message("user", ...numbered.map(([id, n]) => result(id, n))));
      await ask(model, { messages });
    }
    expect(
      seen
        .at(-1)
        .results.map((one) => `${one.arguments.n}${one.text}`)
        .join(" "),
    ).toBe("00 11 22 33 44 55 66");
    const sent = seen.map(({ body }) => body.messages ?? body.input);
    for (const earlier of sent) expect(sent.at(-1).slice(0, earlier.length)).toEqual(earlier);
  });

  test.each(MODELS)("carries on from a reply of %s", async (first) => {
    const { ask, seen } = await asker(() => ({
      reasoning: "Hm",
      calls: [{ tool: "read", arguments: { n: 1 } }],
    }));
    const { blocks } = await ask(first);
    const answer = message("user", result(blocks.at(-1).kind.value.id, 1));
    await ask(model, { messages: [hello, { role: "assistant", blocks }, answer] });
    expect(seen[1].results).toMatchObject([{ tool: "read", text: "1" }]);
    if (first === model && !model.endsWith("4o")) expect(seen[1].reasoning).toEqual(["Hm"]);
  });
});

test("a reply that fills Claude's window is an overflow that was charged", async () => {
  const { ask } = await asker(() => ({ text: "So", stop: "context" }));
  await expect(ask(MODELS[0])).rejects.toMatchObject({ overflow: true, billable: true, retryable: false });
});

test.each([
  { status: 413, message: "Request Entity Too Large", overflow: true },
  { status: 400, message: "input length and `max_tokens` exceed context limit: 9 + 9 > 10", overflow: true },
  { status: 400, message: "the request exceeds the available context size", overflow: true },
  { status: 500, message: "the input length exceeds the context length", overflow: true },
  { status: 500, message: "context deadline exceeded", overflow: false },
  { status: 429, message: "prompt too long for your tokens per minute", overflow: false },
  { status: 400, message: "name is too long", overflow: false },
])("$status $message: overflow is $overflow", async ({ overflow, ...fail }) => {
  const { ask } = await asker(() => ({ fail }));
  await expect(ask("ollama/any")).rejects.toMatchObject({
    overflow,
    retryable: !overflow && fail.status > 400,
  });
});

test.each([
  { concurrency: { ollama: 2 }, expected: 2 },
  { concurrency: { deepseek: 1 }, expected: 80 },
])("with $concurrency, $expected of Ollama's requests run at once", async ({ concurrency, expected }) => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const { ask, seen } = await asker(({ model }) => (model.includes(":") ? held : {}), { concurrency });
  const all = Promise.all(Array.from({ length: 80 }, (_, at) => ask(`ollama/m:${at % 3}`)));
  await expect.poll(() => seen.length, { timeout: 10_000 }).toBe(expected);
  await ask("deepseek/deepseek-flash");
  expect(seen).toHaveLength(expected + 1);
  release({});
  expect(await all).toHaveLength(80);
});
