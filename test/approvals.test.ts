import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { watchbill } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { linesOf, space, writeFiles } from "./support/folders.ts";
import { call, calls, invoke } from "./support/model.ts";

const tokenOf = (name) => `token-of-${name}-0123456789`;
const person = (name, roles, groups) => ({
  name,
  roles,
  groups,
  sha256: createHash("sha256").update(tokenOf(name)).digest("hex"),
});
const tokens = [
  person("viewer", ["viewer"]),
  person("bot", ["dispatcher"]),
  person("dev", ["approver"]),
  person("sre-1", ["approver", "dispatcher"], ["sre"]),
  person("sre-2", ["approver"], ["sre"]),
  { name: "sre-3", roles: ["approver"], groups: ["sre"], variable: "THIRD_TOKEN" },
];
const env = { THIRD_TOKEN: tokenOf("sre-3") };
const as = (system, name, method, path, body, gateway) =>
  system.http(method, `/v1/${path}`, body, {
    gateway,
    headers: { authorization: `Bearer ${tokenOf(name)}` },
  });
const fix = call("bash", { command: "echo x >> ledger" });
const ledger = (system) => linesOf(system.workspace, "ledger");

test("each role may do its part and no more", async () => {
  const system = await deploy({ settings: { tokens }, env });
  const everybody = "viewer bot dev";
  const table = {
    ...{
      "GET agents": everybody,
      "GET runs": everybody,
      "GET approvals": everybody,
      "GET freezes": everybody,
    },
    ...{ "POST runs/a/steer": "bot", "POST runs/a/cancel": "bot", "POST runs": "bot" },
    ...{ "POST approvals/a/approve": "dev", "POST approvals/a/deny": "dev", "POST actions/a/apply": "dev" },
    ...{ "POST freezes": "", "GET audit": "" },
  };
  const bodies = { runs: dispatch("solo"), "runs/a/steer": { text: "x" } };
  for (const [route, allowed] of Object.entries(table)) {
    const [method, path] = route.split(" ");
    for (const name of everybody.split(" ")) {
      const { status } = await as(system, name, method, path, method === "POST" ? bodies[path] : undefined);
      expect(status === 403, `${name}: ${route} gave ${status}`).toBe(!allowed.includes(name));
    }
  }
});

test("two-person approval takes two people of the group, and the requester is not one of them", async () => {
  const rules = [
    { id: "pair", verdict: "ask", when: 'effect != "read"', approvers: { groups: ["sre"], count: 2 } },
  ];
  const system = await deploy({ settings: { tokens, rules }, env, parts: { solo: [calls(fix)] } });
  const other = await system.serve("gateway");
  const approve = (name, id, gateway) =>
    as(system, name, "POST", `approvals/${id}~1-0/approve`, { reason: `${name} agrees` }, gateway);
  await as(system, "sre-1", "POST", "runs", dispatch("solo", "pair"));
  await system.waiting("pair");

  for (const name of ["sre-1", "dev"])
    expect((await approve(name, "pair")).body.error.message).toContain(
      "2 approvers other than the requester with the group sre",
    );
  expect((await system.approve("pair~1-0")).status).toBe(403);
  for (const _ of [1, 2])
    expect((await approve("sre-2", "pair")).body).toMatchObject({ status: "pending", approvedBy: ["sre-2"] });
  expect([(await system.get("pair")).status, ledger(system)]).toEqual(["waiting", []]);
  expect((await approve("sre-3", "pair", other)).body.status).toBe("approved");
  expect((await system.finished("pair")).actions).toMatchObject([
    { state: "attempted", decidedBy: "sre-2, sre-3" },
  ]);

  await system.publish(dispatch("solo", "race"));
  await system.waiting("race");
  await Promise.all([approve("sre-1", "race"), approve("sre-2", "race", other)]);
  expect((await system.finished("race")).actions).toMatchObject([{ state: "attempted" }]);
});

test("a denial stands when the policy loosens, and an approval does not meet a demand that came later", async () => {
  const system = await deploy({ parts: { solo: [calls(fix)] } });
  await Promise.all(["denied", "approved"].map((id) => system.publish(dispatch("solo", id))));
  await Promise.all(["denied", "approved"].map(system.waiting));
  await system.kill("operator");
  await system.http("POST", "/v1/approvals/denied~1-0/deny");
  writeFiles(system.home, {
    "watchbill.yaml": JSON.stringify({ rules: [{ id: "all", verdict: "allow", when: "true" }] }),
  });
  await system.restart("hook-gate", "operator");
  expect((await system.finished("denied")).actions).toMatchObject([{ state: "denied", decidedBy: "admin" }]);

  writeFiles(
    system.spaces,
    space({
      agents: { solo: { rules: [{ id: "pair", verdict: "ask", when: "true", approvers: { count: 2 } }] } },
    }),
  );
  await system.restart("registry");
  await system.approve("approved~1-0");
  expect((await system.finished("approved")).text).toContain("It now needs");
  expect(ledger(system)).toEqual([]);
});

test("a request shows the diff and the agent's reason, and covers only the file that was shown", async () => {
  const edit = call("edit", { path: "a", oldText: "size: 2", newText: "size: 20" });
  const solo = [
    { text: "The pool is too small.", calls: [edit, call("write", { path: "b", content: "new\n" })] },
  ];
  const system = await deploy({ files: { a: "pool:\n  size: 2\n", b: "old\n" }, parts: { solo } });
  await system.publish(dispatch("solo", "shown"));
  const { approvals } = await system.waiting("shown");
  expect(approvals).toMatchObject([
    {
      diff: expect.stringContaining(" pool:\n-  size: 2\n+  size: 20\n"),
      agentReason: "The pool is too small.",
      rule: "mode:approve",
      requester: "nats",
    },
    { diff: expect.stringContaining("-old\n+new\n") },
  ]);

  writeFiles(system.workspace, { b: "somebody's work\n" });
  for (const { id } of approvals) await system.approve(id);
  expect((await system.finished("shown")).actions).toMatchObject([
    { state: "attempted" },
    { state: "denied", rule: "precondition" },
  ]);
  expect(linesOf(system.workspace, "b")).toEqual(["somebody's work"]);
});

test("a precondition is checked before anybody is asked, and again just before the call", async () => {
  const tools = {
    failover: {
      command: "echo x >> ledger",
      precondition: "grep -q down state || { echo It is up.; false; }",
    },
  };
  const system = await deploy({
    tools,
    files: { state: "down" },
    parts: { solo: [calls(call("failover"))] },
  });
  await system.publish(dispatch("solo", "stale"));
  const { approvals } = await system.waiting("stale");
  expect(approvals[0].command).toBe("echo x >> ledger");
  writeFiles(system.workspace, { state: "up" });
  await system.approve(approvals[0].id);

  for (const run of [await system.finished("stale"), await system.result("solo")]) {
    expect(run).toMatchObject({
      text: expect.stringContaining("It is up."),
      actions: [{ state: "denied", rule: "precondition" }],
    });
  }
  expect(ledger(system)).toEqual([]);
});

test("a proposal is applied later through the gate, once, and the audit has every decision", async () => {
  const agents = { lead: { canInvokeAgents: ["solo"] }, solo: {}, meek: { mode: "propose" } };
  const parts = { lead: [calls(invoke("solo"))], solo: [calls(fix, call("listdir"))], meek: [calls(fix)] };
  const system = await deploy({ agents, parts });
  const remote = {
    WATCHBILL_URL: system.live("gateway")[0].url,
    WATCHBILL_TOKEN: system.data.secret("token"),
  };
  const cli = (...args) => watchbill(args, { cwd: system.home, env: remote });
  const [proposal] = (await system.result("lead", "plan", { mode: "propose" })).actions;
  expect(proposal).toMatchObject({ state: "proposed", tool: "bash", arguments: fix.arguments });

  await cli("freeze");
  expect(await cli("apply", proposal.id, "--yes", "--json")).toMatchObject({
    code: 1,
    json: { error: { code: "NOT_APPLIED" } },
  });
  await cli("unfreeze");
  expect((await cli("apply", proposal.id)).code).toBe(3);
  for (const _ of [1, 2]) {
    expect(await cli("apply", proposal.id, "--yes", "--json")).toMatchObject({
      code: 0,
      json: { applies: proposal.id, turns: 0, actions: [{ state: "attempted" }] },
    });
  }
  expect((await system.get(proposal.id.split("~")[0])).actions[0].application).toMatchObject({
    state: "attempted",
  });
  const records = (await cli("audit")).stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(
    records.map(({ verdict, rule, tool, decidedBy }) =>
      [verdict, rule, tool, ...decidedBy].filter(Boolean).join(" "),
    ),
  ).toEqual([
    "freeze freeze:all admin",
    "unfreeze freeze:all admin",
    "allow mode:propose invoke_agent",
    "record mode:propose bash",
    "allow mode:propose listdir",
    "deny freeze:all bash",
    "ask mode:approve bash",
    "approved mode:approve bash admin",
    "allow mode:approve bash admin",
  ]);
  expect(records.at(-1)).toMatchObject({
    resource: "workspace",
    operation: "bash",
    lineage: ["ops/lead", "ops/solo"],
    state: "attempted",
    arguments: fix.arguments,
  });

  const [meek] = (await system.result("meek")).actions;
  expect((await cli("apply", meek.id, "--yes", "--json")).json.actions).toMatchObject([
    { state: "proposed" },
  ]);
  expect(ledger(system)).toEqual(["x"]);
});

test("a request that has been made expires, even if no rule would ask any more", async () => {
  const rules = [{ id: "night", verdict: "ask", when: "true" }];
  const system = await deploy({
    settings: { mode: "auto", rules, approvals: { expireSeconds: 2 } },
    parts: { solo: [calls(fix)] },
  });
  await system.publish(dispatch("solo", "night"));
  await system.waiting("night");
  writeFiles(system.home, { "watchbill.yaml": "mode: auto" });
  await system.restart("hook-gate");

  expect((await system.finished("night")).actions).toMatchObject([{ state: "denied", rule: "expired" }]);
  expect(ledger(system)).toEqual([]);
});

test("whoever asked for a proposal is not one of its two approvers, and the audit keeps a lone approval", async () => {
  const system = await deploy({
    settings: { tokens, approvals: { approvers: { count: 2 } } },
    env,
    parts: { solo: [calls(fix)] },
  });
  await as(system, "sre-1", "POST", "runs?wait=true", dispatch("solo", "plan", { mode: "propose" }));
  const { id } = (await as(system, "dev", "POST", "actions/plan~1-0/apply")).body;
  const [approval] = (await system.waiting(id)).approvals;
  const answer = async (name, verb) =>
    (await as(system, name, "POST", `approvals/${approval.id}/${verb}`)).status;

  expect([
    await answer("sre-1", "approve"),
    await answer("dev", "approve"),
    await answer("sre-2", "deny"),
  ]).toEqual([403, 200, 200]);
  await system.finished(id);
  const { records } = (await system.http("GET", `/v1/audit?runId=${id}`)).body;
  expect(records.map(({ verdict, decidedBy }) => `${verdict} ${decidedBy}`)).toEqual([
    "ask ",
    "approved dev",
    "denied sre-2",
    "deny sre-2",
  ]);
  expect(records[0]).toMatchObject({ requester: "sre-1", appliedBy: "dev" });
});
