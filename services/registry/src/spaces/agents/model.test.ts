import { expect, test } from "vitest";
import { chooseFallback, readModelLayer, readModelOptions } from "./model.ts";

const local = { provider: "ollama", model: "qwen", baseUrl: "http://localhost:1", apiKey: "${KEY}" };
const deployment = { fallbackModel: "deepseek-flash" };

function choose({ agent = {}, space = {}, options = {} }) {
  const warnings: string[] = [];
  const fields = { warn: (_, message) => warnings.push(message) };
  const chosen = chooseFallback(
    [readModelLayer(agent), readModelLayer(space)],
    readModelOptions(options),
    fields,
  );
  const { provider, id, baseUrl, apiKeyVariable } = chosen ?? {};
  return { chosen: [provider, id, baseUrl, apiKeyVariable].join(" ").trim(), warnings };
}

test.each([
  { why: "none by default", chosen: "" },
  { why: "the deployment's", options: deployment, chosen: "deepseek deepseek-flash" },
  {
    why: "the space's over that",
    space: { fallbackModel: "gpt-6-luna" },
    options: deployment,
    chosen: "openai gpt-6-luna",
  },
  {
    why: "the agent's over that",
    agent: { fallbackModel: "haiku" },
    space: { fallbackModel: "gpt-6-luna" },
    chosen: "anthropic claude-haiku-5-5",
  },
  {
    why: "none when turned off",
    agent: { fallbackModel: "inherit" },
    space: { fallbackModel: "none" },
    options: deployment,
    chosen: "",
  },
  { why: "none when it is the agent's own", agent: { fallbackModel: "sonnet" }, chosen: "" },
  {
    why: "on the agent's endpoint",
    agent: { ...local, fallbackModel: "llama" },
    chosen: "ollama llama http://localhost:1 KEY",
  },
  {
    why: "on the space's endpoint",
    agent: { model: "opus", fallbackModel: "ollama/llama" },
    space: local,
    chosen: "ollama llama http://localhost:1 KEY",
  },
  {
    why: "without another provider's key",
    agent: { ...local, fallbackModel: "haiku" },
    chosen: "anthropic claude-haiku-5-5",
  },
  {
    why: "an alias's target",
    agent: { fallbackModel: "claude-3-opus" },
    options: { modelAliases: { "claude-3-opus": "opus" } },
    chosen: "anthropic claude-opus-5-5",
  },
  {
    why: "not a file's under --model",
    agent: { fallbackModel: "haiku" },
    options: { model: "ollama/qwen" },
    chosen: "",
  },
  {
    why: "at --base-url",
    options: { ...deployment, baseUrl: "http://localhost:2" },
    chosen: "deepseek deepseek-flash http://localhost:2",
  },
])("the fallback is $why", (row) => {
  expect(choose(row)).toEqual({ chosen: row.chosen, warnings: [] });
});

test("a retired fallback is warned of, and a deployment's that names no provider is refused", () => {
  expect(choose({ agent: { fallbackModel: "deepseek-chat" } }).warnings.join()).toContain(
    "such as deepseek-flash",
  );
  expect(() => choose({ options: { fallbackModel: "qwen" } })).toThrow("models.fallback");
});
