import { setTimeout as sleep } from "node:timers/promises";
import { create } from "@bufbuild/protobuf";
import {
  ApprovalRequestSchema,
  addresses,
  CurrentCatalogSchema,
  DecisionSchema,
  Effect,
  ExecuteRequestSchema,
  GateService,
  Intent,
  PermitSchema,
  Purpose,
  Ruling,
  RunnerService,
  SignedSchema,
  SubmitRequestSchema,
} from "@watchbill/protocol";
import { expect, test } from "vitest";
import { deploy, dispatch } from "./support/deployment.ts";
import { linesOf, space, writeFiles } from "./support/folders.ts";
import { call, calls, invoke } from "./support/model.ts";

const write = call("write", { path: "fix", content: "applied" });
const applied = (system) => linesOf(system.workspace, "fix").length > 0;

test.each([
  {
    why: "an ancestor's mode",
    lead: { mode: "propose" },
    action: { state: "proposed", rule: "mode:propose" },
    says: "ops/lead",
  },
  { why: "the dispatch's mode", more: { mode: "propose" }, action: { state: "proposed" }, says: "dispatch" },
  {
    why: "an ancestor's blockedTools",
    lead: { blockedTools: ["write"] },
    action: { state: "denied" },
    says: "ops/lead blocks",
  },
])("$why binds a child (scenario 15)", async ({ lead, more, action, says }) => {
  const agents = { lead: { tools: [], canInvokeAgents: ["editor"], ...lead }, editor: { mode: "auto" } };
  const system = await deploy({
    settings: { mode: "auto" },
    agents,
    parts: { lead: [calls(invoke("editor"))], editor: [calls(write)] },
  });
  const { body } = await system.http("POST", "/v1/runs?wait=true", dispatch("lead", undefined, more));

  expect(body).toMatchObject({ actions: [action], text: expect.stringContaining(says) });
  expect(applied(system)).toBe(false);
});

test("an agent can use only its own tools and invoke only its own agents, and its child has tools of its own (scenario 16)", async () => {
  const agents = { lead: { tools: [], canInvokeAgents: ["editor"] }, editor: {}, stranger: {} };
  const parts = { lead: [calls(write, invoke("stranger")), calls(invoke("editor"))], editor: [calls(write)] };
  const system = await deploy({ settings: { mode: "auto" }, agents, parts });
  const { body } = await system.http("POST", "/v1/runs?wait=true", dispatch("lead"));

  expect(body.actions).toMatchObject([
    { agentID: "lead", state: "denied" },
    { agentID: "editor", state: "attempted" },
  ]);
  expect(body.children.map(({ agentID }) => agentID)).toEqual(["editor"]);
});

test("a dispatch cannot loosen the deployment's mode, and a later restriction beats an approval", async () => {
  const system = await deploy({ parts: { solo: [calls(write)] } });
  await system.publish(dispatch("solo", "late", { mode: "auto" }));
  const { approvals } = await system.waiting("late");
  writeFiles(system.spaces, space({ agents: { solo: { blockedTools: ["write"] } } }));
  await system.restart("registry");
  await system.approve(approvals[0].id);

  expect((await system.finished("late")).actions).toMatchObject([{ state: "denied" }]);
  expect(applied(system)).toBe(false);
});

test("the first decision stands, and one that goes unused for too long lapses", async () => {
  const system = await deploy({
    settings: { approvals: { lapseSeconds: 0.3 } },
    parts: { solo: [calls(write)] },
  });
  await system.publish(dispatch("solo", "slow"));
  const [{ id }] = (await system.waiting("slow")).approvals;
  await system.kill("operator");

  expect((await system.approve(id)).body.status).toBe("approved");
  expect((await system.approve(id)).status).toBe(200);
  expect((await system.http("POST", `/v1/approvals/${id}/deny`)).status).toBe(409);
  await sleep(300);
  await system.serve("operator");

  expect((await system.finished("slow")).actions).toMatchObject([{ state: "denied", rule: "lapsed" }]);
  expect(applied(system)).toBe(false);
});

test("the gate takes only the gateway's decision, and only for the very call that was shown", async () => {
  const system = await deploy();
  const [operator, gateway, registry] = await Promise.all(["operator", "gateway", "registry"].map(system.as));
  const { digest: catalog } = await operator.definitions.current();
  const shown = {
    id: "a~1-0",
    tool: "write",
    arguments: JSON.stringify(write.arguments),
    catalog,
    lineage: ["ops/solo"],
  };
  const submit = (given, decision) =>
    operator.client.call(
      GateService.method.submit,
      create(SubmitRequestSchema, { call: given, decision, intent: Intent.RUN }),
    );

  expect((await submit(shown)).answer.case).toBe("approval");
  const { callDigest } = (await gateway.store.last(addresses.approval(shown.id), ApprovalRequestSchema))
    .value;
  const approval = create(DecisionSchema, {
    callDigest,
    ruling: Ruling.APPROVED,
    by: [{ name: "admin" }],
    atMs: Date.now(),
  });
  const genuine = gateway.keys.sign(DecisionSchema, approval);

  await expect(submit(shown, registry.keys.sign(DecisionSchema, approval))).rejects.toThrow(
    /not signed by the gateway/,
  );
  await expect(submit({ ...shown, arguments: '{"path":"fix","content":"other"}' }, genuine)).rejects.toThrow(
    /another call/,
  );
  await expect(submit({ ...shown, id: "a~2-0" }, genuine)).rejects.toThrow(/another call/);
  expect(applied(system)).toBe(false);
  await submit(shown, genuine);
  expect(applied(system)).toBe(true);
});

test("the runner takes only a fresh permit that the gate signed", async () => {
  const system = await deploy({ services: ["tool-runner"] });
  const [gate, gateway] = await Promise.all(["hook-gate", "gateway"].map(system.as));
  const permit = create(PermitSchema, {
    ...{
      callId: "a~1-0",
      tool: "write",
      arguments: JSON.stringify(write.arguments),
      workspace: system.workspace,
    },
    ...{ effect: Effect.WORKSPACE, purpose: Purpose.START, expiresAtMs: Date.now() + 60_000 },
  });
  const execute = (signed) =>
    gate.client.call(RunnerService.method.execute, create(ExecuteRequestSchema, { permit: signed }));
  const genuine = gate.keys.sign(PermitSchema, permit);
  const other = gate.keys.sign(PermitSchema, { ...permit, tool: "read" });

  await expect(execute(undefined)).rejects.toThrow(/not signed/);
  await expect(execute(gateway.keys.sign(PermitSchema, permit))).rejects.toThrow(/not signed/);
  await expect(execute({ ...genuine, signature: other.signature })).rejects.toThrow(/not signed/);
  await expect(execute(gate.keys.sign(PermitSchema, { ...permit, expiresAtMs: Date.now() }))).rejects.toThrow(
    /expired/,
  );
  expect(applied(system)).toBe(false);
  await execute(genuine);
  expect(applied(system)).toBe(true);
});

test("a catalog that the registry did not sign is not used", async () => {
  const system = await deploy();
  const [registry, gateway] = await Promise.all(["registry", "gateway"].map(system.as));
  const pointer = create(CurrentCatalogSchema, { digest: (await registry.definitions.current()).digest });
  await registry.store.push(
    addresses.currentCatalog,
    SignedSchema,
    gateway.keys.sign(CurrentCatalogSchema, pointer),
  );

  expect((await system.http("POST", "/v1/runs", dispatch("solo"))).body.error.message).toContain(
    "not signed by the registry",
  );
});
