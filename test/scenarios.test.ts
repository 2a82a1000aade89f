import { setTimeout as sleep } from "node:timers/promises";
import { SERVICES } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { processesWith, until } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { linesOf, writeFiles } from "./support/folders.ts";
import { call, calls, held, invoke } from "./support/model.ts";

const auto = { mode: "auto" };
/** A tool that counts each use in the workspace's ledger. */
const counted = (name, effect, then = "true") => ({ effect, command: `echo ${name} >> ledger; ${then}` });
const tools = {
  note: counted("note", "idempotent"),
  snapshot: counted("snapshot", "idempotent"),
  restart: counted("restart", "irreversible"),
  migrate: counted("migrate", "irreversible", "until [ -e migrated ]; do sleep 0.05; done"),
};
const ledger = (system) => linesOf(system.workspace, "ledger");

test("1. an allowed note and a restart that is approved later: one note, one restart", async () => {
  const agents = { solo: { tools: ["note", "restart"] } };
  const system = await deploy({
    settings: auto,
    agents,
    tools,
    parts: { solo: [calls(call("note"), call("restart"))] },
  });
  await system.publish(dispatch("solo", "one"));

  const { approvals } = await system.waiting("one");
  expect(ledger(system)).toEqual(["note"]);
  await system.restart("operator");
  await system.approve(approvals[0].id);

  expect((await system.finished("one")).actions).toMatchObject([
    { tool: "note", state: "attempted" },
    { tool: "restart", state: "attempted", decidedBy: "admin" },
  ]);
  expect(ledger(system)).toEqual(["note", "restart"]);
});

test("2. everything restarts while a child waits: the same child goes on, with one snapshot", async () => {
  const system = await deploy({
    settings: auto,
    agents: { lead: { canInvokeAgents: ["disk"] }, disk: { tools: ["snapshot", "restart"] } },
    tools,
    parts: { lead: [calls(invoke("disk"))], disk: [calls(call("snapshot")), calls(call("restart"))] },
  });
  await system.publish(dispatch("lead", "two"));
  const before = await system.waiting("two");

  await system.restart(...SERVICES, "nats-server");
  await system.approve(before.approvals[0].id);

  const after = await system.finished("two");
  expect(after.children).toMatchObject([{ id: before.children[0].id, status: "completed", turns: 3 }]);
  expect(ledger(system)).toEqual(["snapshot", "restart"]);
  expect(system.model.requests).toHaveLength(5);
});

async function startMigration() {
  const system = await deploy({ tools, parts: { solo: [calls(call("migrate"))] } });
  await system.publish(dispatch("solo", "three"));
  await system.approve((await system.waiting("three")).approvals[0].id);
  await until(() => ledger(system).length > 0);
  return system;
}

test("3. a migration outlasts every lease, its operator and its gate: it is started once", async () => {
  const system = await startMigration();
  await system.serve("tool-runner");
  await sleep(4000);
  await system.restart("operator");
  await sleep(1500);
  await system.restart("hook-gate");
  await sleep(4000);
  writeFiles(system.workspace, { migrated: "" });

  expect((await system.finished("three")).actions).toMatchObject([{ state: "attempted" }]);
  expect(ledger(system)).toEqual(["migrate"]);
});

test("3. its runner dies after the effect and before the receipt: it ends uncertain", async () => {
  const system = await startMigration();
  await system.restart("tool-runner");

  const run = await system.finished("three");
  expect(run.actions).toMatchObject([{ state: "uncertain" }]);
  expect(run.text).toContain("may or may not have taken effect");
  expect(ledger(system)).toEqual(["migrate"]);
});

test.each([
  { effect: "idempotent", probe: undefined, state: "attempted", uses: 2 },
  { effect: "idempotent", probe: "grep -q fix ledger", state: "verified", uses: 1 },
  { effect: "idempotent", probe: "test $(wc -l < ledger) = 2", state: "verified", uses: 2 },
  { effect: "reconcilable", probe: "grep -q fix ledger", state: "verified", uses: 1 },
  { effect: "reconcilable", probe: "false", state: "uncertain", uses: 1 },
  { effect: "workspace", probe: undefined, state: "uncertain", uses: 1 },
])(
  "3. a lost $effect call with the probe $probe ends $state after $uses uses",
  async ({ effect, probe, state, uses }) => {
    const fix = {
      ...counted("fix", effect, "test $(wc -l < ledger) = 2 || sleep 60"),
      probe,
      probeTimeout: probe && 0.2,
    };
    const system = await deploy({ tools: { fix }, parts: { solo: [calls(call("fix"))] } });
    await system.publish(dispatch("solo", "lost"));
    await system.approve((await system.waiting("lost")).approvals[0].id);
    await until(() => ledger(system).length > 0);
    await system.restart("tool-runner");

    expect((await system.finished("lost")).actions).toMatchObject([{ state }]);
    expect(ledger(system)).toHaveLength(uses);
  },
);

const chain = { top: { canInvokeAgents: ["middle"] }, middle: { canInvokeAgents: ["solo"] }, solo: {} };

test("4. a grandchild wants a failover: the root waits, naming the agent, tool and arguments", async () => {
  const failover = { parameters: [{ name: "to", type: "string", required: true }], command: "echo {{to}}" };
  const parts = {
    top: [calls(invoke("middle"))],
    middle: [calls(invoke("solo"))],
    solo: [calls(call("failover", { to: "eu-2" }))],
  };
  const system = await deploy({ agents: chain, tools: { failover }, parts });
  await system.publish(dispatch("top", "four"));

  const { approvals } = await system.waiting("four");
  expect(approvals).toMatchObject([
    {
      agentID: "solo",
      tool: "failover",
      arguments: { to: "eu-2" },
      lineage: ["ops/top", "ops/middle", "ops/solo"],
    },
  ]);
  expect((await system.http("GET", "/v1/approvals")).body).toEqual({ approvals });
});

test("5. a bot approves the moment that a request is announced, through other replicas", async () => {
  const system = await deploy({ tools, parts: { solo: [calls(call("restart"))] } });
  const [gateway] = await Promise.all(
    ["gateway", "operator", "hook-gate", "tool-runner"].map((name) => system.serve(name)),
  );
  const decisions = [];
  system.caller.subscribe("watchbill.events.>", {
    callback(_, message) {
      const { approval } = message.json();
      if (approval)
        decisions.push(system.http("POST", `/v1/approvals/${approval.id}/approve`, undefined, { gateway }));
    },
  });

  const ids = Array.from({ length: 20 }, (_, at) => `five-${at}`);
  await Promise.all(ids.map((id) => system.publish(dispatch("solo", id))));

  for (const id of ids) expect((await system.finished(id)).actions).toMatchObject([{ state: "attempted" }]);
  expect((await Promise.all(decisions)).map(({ status }) => status)).toEqual(ids.map(() => 200));
  expect(ledger(system)).toHaveLength(20);
});

test("6. a cancel reaches commands, a model call and an approval; a late approval does nothing", async () => {
  const [reading, writing] = [`sleep 86${process.pid}`, `sleep 87${process.pid}`];
  const thought = held({ text: "Too late." });
  const children = ["reader", "writer", "asker", "thinker"];
  const system = await deploy({
    settings: auto,
    agents: { lead: { canInvokeAgents: children }, ...Object.fromEntries(children.map((id) => [id, {}])) },
    tools: { ...tools, linger: { effect: "read", command: reading } },
    parts: {
      lead: [{ text: "Looking.", calls: children.map((id) => invoke(id)) }],
      reader: [calls(call("linger"))],
      writer: [
        calls(
          call("bash", { command: `touch begun; ${writing}` }),
          call("write", { path: "ledger", content: "x" }),
        ),
      ],
      asker: [calls(call("restart"))],
      thinker: [thought],
    },
  });
  await system.publish(dispatch("lead", "six"));
  await thought.reached;
  await until(() => processesWith(reading).length > 0 && processesWith(writing).length > 0);
  const approval = await until(async () => (await system.get("six")).approvals[0]);

  expect((await system.http("POST", "/v1/runs/six/cancel")).status).toBe(202);
  expect((await system.approve(approval.id)).body.error.code).toBe("CONFLICT");

  const run = await system.finished("six");
  expect([...processesWith(reading), ...processesWith(writing)]).toEqual([]);
  expect(run).toMatchObject({ status: "cancelled", text: "Looking.", approvals: [] });
  expect(run.children.map(({ status }) => status)).toEqual(children.map(() => "cancelled"));
  expect(Object.fromEntries(run.actions.map(({ tool, state }) => [tool, state]))).toEqual({
    bash: "uncertain",
    write: "denied",
    restart: "denied",
  });
  expect((await system.approve(approval.id)).status).toBe(409);
  expect((await system.http("GET", "/v1/approvals")).body.approvals).toEqual([]);
  expect(ledger(system)).toEqual([]);
});

test("7. parents that wait for children hold no slot, even when there is only one", async () => {
  const parts = {
    top: [calls(invoke("middle"), invoke("middle"))],
    middle: [calls(invoke("solo"), invoke("solo"))],
  };
  const system = await deploy({ settings: { operator: { slots: 1 } }, agents: chain, parts });
  const ids = ["seven-a", "seven-b", "seven-c"];
  await Promise.all(ids.map((id) => system.publish(dispatch("top", id))));

  for (const id of ids) expect((await system.finished(id)).text).toBe("Done. | Done. | Done. | Done.");
});
