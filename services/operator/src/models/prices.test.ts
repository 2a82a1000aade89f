import { create } from "@bufbuild/protobuf";
import { MODEL_DEFAULT, ModelChoiceSchema } from "@watchbill/protocol";
import { afterEach, expect, test, vi } from "vitest";
import { createModels } from "./index.ts";

async function price({ provider = "anthropic", id, baseUrl, inputTokens = 0 }) {
  const models = createModels({
    env: {},
    endpoints: [{ provider: "openai-compatible", baseUrl: "https://gateway.test" }],
    prices: { "claude-opus-5-6": { inputUsd: 1, outputUsd: 2, cacheReadUsd: 3, cacheWriteUsd: 4 } },
  });
  return (await models.tariff(create(ModelChoiceSchema, { provider, id, baseUrl })))(inputTokens);
}

afterEach(() => vi.useRealTimers());

const provider = "openai-compatible";
test.each([
  { why: "a shipped price", id: "claude-sonnet-5-6", usd: [2, 10, 0.1, 2.5] },
  { why: "the deployment's over a shipped one", id: "claude-opus-5-6", usd: [1, 2, 3, 4] },
  { why: "the deployment's for a local model", provider: "ollama", id: "claude-opus-5-6", usd: [1, 2, 3, 4] },
  { why: "the package's", id: "claude-haiku-5-5", usd: [0.1, 0.5, 0.01, 0.125] },
  { why: "a long prompt's", id: "claude-haiku-5-5", inputTokens: 150_000, usd: [0.5, 2.5, 0.05, 0.625] },
  {
    why: "a known seller's",
    provider,
    id: "gpt-4o",
    baseUrl: "https://api.openai.com/v1",
    usd: [2.5, 10, 1.25, 2.5],
  },
  { why: "nothing for Ollama", provider: "ollama", id: "llama3", usd: [0, 0, 0, 0] },
  { why: "nothing on loopback", provider, id: "gpt-4o", baseUrl: "http://localhost:81", usd: [0, 0, 0, 0] },
  { why: "the default model's", id: MODEL_DEFAULT, usd: [2, 10, 0.1, 2.5] },
  { why: "unknown in Ollama's cloud", provider: "ollama", id: "gpt-oss:120b-cloud" },
  { why: "unknown where none is published", id: "claude-fable-5-2" },
  { why: "unknown for an unknown model", id: "constructor" },
  { why: "unknown for an unknown seller", provider, id: "gpt-4o" },
  { why: "unknown for a refused origin", provider, id: "gpt-4o", baseUrl: "https://else.test" },
])("gives $why", async (row) => {
  const found = await price(row);
  expect(found && [found.inputUsd, found.outputUsd, found.cacheReadUsd, found.cacheWriteUsd]).toEqual(
    row.usd,
  );
});

test.each([
  { now: "2027-01-05T02:00Z", inputUsd: 0.3 },
  { now: "2027-01-05T14:00Z", inputUsd: 0.15 },
])("DeepSeek costs $inputUsd at $now", async ({ now, inputUsd }) => {
  vi.setSystemTime(now);
  expect(await price({ provider: "deepseek", id: "deepseek-flash" })).toMatchObject({ inputUsd });
});
