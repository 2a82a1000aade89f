import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { deploy } from "./support/deployment.ts";
import { call } from "./support/model.ts";

const usage = { inputTokens: 1000, outputTokens: 100, cacheReadTokens: 600, cacheWriteTokens: 200 };
const read = call("read", { path: "a" });
const write = call("write", { path: "b", content: "x" });
const thoughts = ["First 🤔", "Second", "Third"];
const parts = {
  thinker: thoughts.map((reasoning, at) => ({
    reasoning,
    usage,
    ...(at < 2 ? { calls: [read] } : { text: "Done." }),
  })),
  broke: [{ fail: "billing" }],
  cut: [{ calls: [write], stop: "length" }],
  refused: [{ calls: [write], stop: "refusal" }],
};
const agents = Object.fromEntries([...Object.keys(parts), "flaky"].map((id) => [id, {}]));
const ephemeral = { cache_control: { type: "ephemeral" } };

// `micros` is one reply's cost, in millionths of a dollar.
describe.each([
  {
    model: "anthropic/claude-sonnet-5-5",
    micros: 200 * 2 + 600 * 0.1 + 200 * 2.5 + 100 * 10,
    sends: { ...ephemeral, system: [ephemeral] },
  },
  {
    model: "openai/gpt-6.1-sol",
    micros: 200 * 2 + 600 * 0.1 + 200 * 2.5 + 100 * 10,
    sends: { store: false },
  },
  {
    model: "deepseek/deepseek-flash",
    // Its own price follows the time of day, and it reports no cache writes.
    prices: { "deepseek-flash": { inputUsd: 1, outputUsd: 4, cacheReadUsd: 0.5 } },
    micros: 400 * 1 + 600 * 0.5 + 100 * 4,
  },
  { model: "ollama/qwen3:8b", micros: 0 },
])("$model", ({ model, micros, prices = {}, sends = {} }) => {
  test("gets its reasoning back after a restart, and is charged for what it cached", async () => {
    const system = await deploy({
      model,
      agents,
      files: { a: "A" },
      settings: { models: { prices } },
      parts: { thinker: [parts.thinker[0], { ...parts.thinker[1], calls: [write] }, parts.thinker[2]] },
    });
    await system.publish({
      type: "dispatch",
      agentID: "thinker",
      id: "r",
      messages: [{ role: "user", content: "Go." }],
    });
    const [approval] = (await system.waiting("r")).approvals;
    await system.restart("operator");
    await system.approve(approval.id);
    const run = await system.finished("r");

    expect(run).toMatchObject({ status: "completed", text: "Done." });
    expect(run.usage).toMatchObject({ inputTokens: 3000, outputTokens: 300, cacheReadTokens: 1800 });
    expect(run.usage.costUsd).toBeCloseTo((3 * micros) / 1e6, 9);
    const { requests } = system.model;
    expect(requests.map(({ reasoning }) => reasoning)).toEqual([0, 1, 2].map((n) => thoughts.slice(0, n)));
    for (const { body } of requests) expect(body).toMatchObject(sends);
  });

  test("does not retry a billing stop, and runs no call of a reply that is cut off or fails", async () => {
    const failures = ["stream-error", "disconnect"];
    const flaky = () =>
      failures.length > 0 ? { calls: [write], fail: failures.shift() } : { text: "Back." };
    const system = await deploy({
      model,
      agents,
      settings: { mode: "auto" },
      parts: { ...parts, flaky: [flaky] },
    });

    expect(await system.result("broke")).toMatchObject({
      status: "failed",
      error: { message: expect.stringContaining("Add credit") },
    });
    expect(system.model.requests).toHaveLength(1);

    const runs = await Promise.all(["flaky", "cut", "refused"].map((agent) => system.result(agent)));
    expect(runs[0]).toMatchObject({ status: "completed", text: "Back." });
    expect(runs.map(({ actions }) => actions)).toEqual([[], [], []]);
    expect(existsSync(join(system.workspace, "b"))).toBe(false);
  });
});

test.each(["anthropic/claude-fable-5-2", "openai/gpt-6.2-sol", "deepseek/deepseek-next"])(
  "%s has no price, so its cost is unknown and a dollar budget refuses to start",
  async (model) => {
    const system = await deploy({ model, agents, parts, files: { a: "A" } });
    expect(await system.result("thinker", undefined, { budget: { maxCostUsd: 5 } })).toMatchObject({
      status: "failed",
      error: { message: expect.stringContaining("unknown price") },
    });
    expect(system.model.requests).toEqual([]);

    const run = await system.result("thinker");
    expect(run).toMatchObject({ status: "completed", usage: { inputTokens: 3000 } });
    expect(run.usage).not.toHaveProperty("costUsd");
  },
);
