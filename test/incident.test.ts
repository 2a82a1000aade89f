import { fileURLToPath } from "node:url";
import { SERVICES } from "@watchbill/protocol";
import { expect, onTestFinished, test } from "vitest";
import { startCheckout } from "../apps/cli/src/demo/checkout.ts";
import { incidentScript } from "../apps/cli/src/demo/script.ts";
import { processesWith, until, watchbill } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { linesOf, scratch } from "./support/folders.ts";
import { held, startModel } from "./support/model.ts";

const spaces = fileURLToPath(new URL("../spaces/demo", import.meta.url));

test("the demo finds the fault in the service's own files, and fixes it once approved", async () => {
  const cwd = scratch();
  const { code, json, stderr } = await watchbill(["demo", "--json"], { cwd, env: { TMPDIR: cwd } });

  expect(code).toBe(0);
  expect(json.text).toContain("database pool exhausted (size 2)");
  expect(json.text).toContain("database.poolSize from 20 to 2");
  expect(json.children.map(({ agentID }) => agentID)).toEqual([
    "demo-logs",
    "demo-changes",
    "demo-remediator",
  ]);
  expect(json.actions).toMatchObject([{ tool: "rollback", state: "verified", arguments: { release: 41 } }]);
  expect(json.plan.map(({ status }) => status)).toEqual(["completed", "completed"]);
  expect(json.traceId).toMatch(/^[0-9a-f]{32}$/);
  expect(stderr).toMatch(/scripted.*approves this through the ordinary API/s);
  expect(processesWith(cwd)).toEqual([]);
});

test("the demo takes another model, over Anthropic's wire format", async () => {
  const model = await startModel(incidentScript);
  const args = ["demo", "--model", "anthropic/claude-sonnet-5-5", "--base-url", model.url, "--json"];
  const { json } = await watchbill(args, { cwd: scratch(), env: { ANTHROPIC_API_KEY: "test-key" } });

  expect(json.actions).toMatchObject([{ state: "verified" }]);
  expect(json.usage.costUsd).toBeCloseTo(
    (json.usage.inputTokens * 2 + json.usage.outputTokens * 10) / 1e6,
    9,
  );
});

test("and over OpenAI's, which gets its reasoning and phases back", async () => {
  const model = await startModel(incidentScript);
  const args = ["demo", "--model", "openai/gpt-6.1-sol", "--base-url", model.url, "--json"];
  const { json } = await watchbill(args, { cwd: scratch(), env: { OPENAI_API_KEY: "test-key" } });

  expect(json.actions).toMatchObject([{ state: "verified" }]);
  expect(json.usage.costUsd).toBeGreaterThan(0);
  const { store, input } = model.requests.at(-1).body;
  expect([store, input[1].type, input[2].phase]).toEqual([false, "reasoning", "commentary"]);
});

test.each([...SERVICES, "nats-server"])(
  "SIGKILL of %s, three times in mid-incident: one result, one fix",
  async (victim) => {
    const diagnosis = held(incidentScript);
    const script = (conversation) =>
      (/Agent: Demo (log|change)/.test(conversation.system) ? diagnosis : incidentScript)(conversation);
    const system = await deploy({ spaces, script });
    const checkout = await startCheckout(system.workspace);
    onTestFinished(() => checkout.stop());
    const rollbacks = () =>
      linesOf(system.workspace, "logs/deploys.log").filter((line) => line.includes("rolled back"));

    await system.publish(dispatch("demo-commander", "INC-1"));
    await diagnosis.reached;
    diagnosis.release();
    await system.restart(victim);

    const { approvals } = await system.waiting("INC-1");
    await system.restart(victim);
    expect(rollbacks()).toEqual([]);

    expect((await system.approve(approvals[0].id)).status).toBe(200);
    await until(() => rollbacks().length > 0);
    await system.restart(victim);

    const run = await system.finished("INC-1");
    expect(run).toMatchObject({ status: "completed", actions: [{ tool: "rollback", state: "verified" }] });
    expect(run.children).toHaveLength(3);
    expect(rollbacks()).toHaveLength(1);
    expect((await fetch(checkout.url, { method: "POST" })).status).toBe(200);
    await until(() => system.heard.result.length > 0);
    for (const result of system.heard.result) expect(result).toEqual(run);
  },
);
