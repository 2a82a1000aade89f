import { once } from "node:events";
import { createServer } from "node:http";
import { create } from "@bufbuild/protobuf";
import { ModelChoiceSchema } from "@watchbill/protocol";
import { expect, onTestFinished, test } from "vitest";
import { createModels } from "./index.ts";

function sizer(env = {}) {
  const models = createModels({ env, endpoints: [], prices: {}, contextTokens: { "gpt-6-luna": 9000 } });
  return (model) => models.contextTokens(create(ModelChoiceSchema, model));
}

async function server(answer) {
  const paths: string[] = [];
  const served = createServer((request, response) => {
    paths.push(request.url);
    answer(response);
  });
  await once(served.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void served.close().closeAllConnections());
  return { url: `http://127.0.0.1:${served.address().port}`, paths };
}

test.each([
  { provider: "openai", id: "gpt-6-luna", tokens: 9000 },
  { provider: "openai", id: "gpt-6.1-sol", tokens: 1_050_000 },
  { provider: "openai", id: "gpt-6.3-astra", tokens: 1_000_000 },
  { provider: "anthropic", id: "claude-haiku-4-5", tokens: 200_000 },
  { provider: "anthropic", id: "claude-sonnet-5-6", tokens: 1_000_000 },
  { provider: "anthropic", id: "claude-fable-5-2", tokens: 1_000_000 },
  { provider: "deepseek", id: "deepseek-flash", tokens: 1_000_000 },
  { provider: "anthropic", id: "constructor", tokens: 128_000 },
  { provider: "nobody", id: "x", tokens: 128_000 },
])("$provider/$id holds $tokens tokens", async ({ tokens, ...model }) => {
  expect(await sizer()(model)).toBe(tokens);
});

test("Ollama is asked until it has loaded the model", async () => {
  const models = [{ name: "qwen3:8b", context_length: 32_768 }];
  const { url, paths } = await server((to) => to.end(JSON.stringify({ models })));
  const size = sizer({ OLLAMA_HOST: url });
  const model = { provider: "ollama", id: "qwen3", baseUrl: `${url}/v1` };
  expect(await size(model)).toBe(128_000);
  models.push({ name: "qwen3:latest", context_length: 4096 });
  expect([await size(model), await size(model)]).toEqual([4096, 4096]);
  expect(paths).toEqual(["/api/ps", "/api/ps"]);
});

test.each([
  { why: "answers 404", answer: (to) => to.writeHead(404).end("{}") },
  { why: "answers nonsense", answer: (to) => to.end('{"models":[null]}') },
  { why: "hangs up", answer: (to) => to.destroy() },
  { why: "is silent", answer() {} },
])("a server that $why is asked once", async ({ answer }) => {
  const { url, paths } = await server(answer);
  const size = sizer({ OLLAMA_HOST: url });
  const model = { provider: "ollama", id: "qwen3" };
  expect([await size(model), await size(model), paths.length]).toEqual([128_000, 128_000, 1]);
});

test("a server on another port is not asked", async () => {
  const { url, paths } = await server((to) => to.end());
  expect([await sizer()({ provider: "ollama", id: "qwen3", baseUrl: url }), paths]).toEqual([128_000, []]);
});
