import { headers } from "@nats-io/transport-node";
import { expect, test } from "vitest";
import { startCollector, startGrpcCollector } from "./support/collector.ts";
import { until } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { call, calls, held, invoke } from "./support/model.ts";
import { listen } from "./support/resource.ts";

const [TRACE, CALLER] = ["ab".repeat(16), "cd".repeat(8)];
const QUICK = { OTEL_BSP_SCHEDULE_DELAY: "20" };

const agents = { lead: { canInvokeAgents: ["solo"] }, solo: {} };
const parts = {
  lead: [calls(invoke("solo"))],
  solo: [calls(call("write", { path: "a", content: "private words" }))],
};

function underCaller(flags = "01") {
  const options = { headers: headers() };
  options.headers.set("traceparent", `00-${TRACE}-${CALLER}-${flags}`);
  return options;
}

const named = (spans, name) => spans.find((span) => span.name === name);
const distinct = (spans) => [...new Map(spans.map((span) => [span.id, span])).values()];
const orphans = (spans) =>
  spans.filter(({ parent }) => parent && parent !== CALLER && !spans.some(({ id }) => id === parent));

function outline(spans, parent = CALLER, indent = "") {
  return distinct(spans)
    .filter((span) => span.parent === parent)
    .sort((one, other) => one.startMs - other.startMs || one.endMs - other.endMs)
    .flatMap(({ id, name }) => [indent + name, ...outline(spans, id, `${indent}  `)]);
}

function startMcp() {
  const results = {
    initialize: {
      protocolVersion: "2025-03-26",
      capabilities: { tools: {} },
      serverInfo: { name: "pager", version: "1" },
    },
    "tools/list": { tools: [{ name: "page", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text: "private words" }] },
  };
  return listen(({ body }, response) => {
    const { id, method } = JSON.parse(body || "{}");
    if (!results[method]) return response.writeHead(method && id === undefined ? 202 : 405).end();
    return response
      .writeHead(200, { "content-type": "application/json" })
      .end(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] }));
  });
}

test("a tree of three levels that is killed and approved on the way is one whole trace", async () => {
  const collector = await startCollector();
  const { spans } = collector;
  const [mcp, shop] = [await startMcp(), await listen((_, response) => response.end("open"))];
  const slow = held(calls(call("mcp__pager__page", { text: "private words" })));
  const system = await deploy({
    env: collector.env,
    settings: {
      resources: {
        pager: { kind: "mcp", url: mcp.url, spaces: ["ops"], writers: ["ops"] },
        shop: { kind: "http", url: shop.url, spaces: ["ops"] },
      },
    },
    agents: {
      lead: { canInvokeAgents: ["middle"] },
      middle: { canInvokeAgents: ["leaf"] },
      leaf: { resources: ["shop", { name: "pager", write: true }] },
    },
    parts: {
      lead: [calls(invoke("middle"))],
      middle: [calls(invoke("leaf"))],
      leaf: [calls(call("shop_get", { path: "/" })), slow],
    },
  });
  // Whatever the operator has recorded by the time of each kill dies with it.
  async function killOperator() {
    await system.kill("operator");
    collector.hangs = false;
    await system.serve("operator");
  }
  await system.publish(dispatch("lead", "traced"), underCaller());
  await slow.reached;
  await until(async () => (await system.get("traced~1-0~1-0")).turns === 1);
  await killOperator();
  slow.release();
  const { approvals } = await system.waiting("traced");
  await until(() =>
    ["approval_requested mcp__pager__page", "run shop_get"].every((name) => named(spans, name)),
  );
  await until(() => named(spans, "judge mcp__pager__page"));
  collector.hangs = true;
  await system.approve(approvals[0].id);
  expect(await system.finished("traced")).toMatchObject({ traceId: TRACE, status: "completed" });
  expect(named(spans, "invoke_agent lead")).toBeUndefined();
  await killOperator();
  await Promise.all(["hook-gate", "tool-runner"].map((name) => system.kill(name, "SIGTERM")));
  await until(() => named(spans, "invoke_agent lead") && orphans(spans).length === 0);
  const answered = ({ name, attributes }) => name === "chat scripted" && !attributes["error.type"];
  await until(() => distinct(spans).filter(answered).length === 7);

  const fromOperator = spans.filter(({ resource }) => resource["service.name"] === "watchbill-operator");
  expect(
    outline(fromOperator.filter(({ attributes }) => attributes["error.type"] !== "INTERRUPTED")),
  ).toEqual([
    "invoke_agent lead",
    "  chat scripted",
    "  execute_tool invoke_agent",
    "    invoke_agent middle",
    "      chat scripted",
    "      execute_tool invoke_agent",
    "        invoke_agent leaf",
    "          chat scripted",
    "          execute_tool shop_get",
    "          chat scripted",
    "          execute_tool mcp__pager__page",
    "            await_approval mcp__pager__page",
    "          chat scripted",
    "      chat scripted",
    "  chat scripted",
    "approval_requested mcp__pager__page",
  ]);
  expect(new Set(spans.map(({ traceId }) => traceId))).toEqual(new Set([TRACE]));
  const [read, page] = ["shop_get", "mcp__pager__page"].map((tool) => named(spans, `execute_tool ${tool}`));
  const wait = named(spans, "await_approval mcp__pager__page");
  expect(named(spans, "run shop_get")).toMatchObject({
    parent: read.id,
    resource: { "service.name": "watchbill-tool-runner" },
  });
  expect(named(spans, "judge mcp__pager__page")).toMatchObject({
    parent: page.id,
    resource: { "service.name": "watchbill-hook-gate" },
    attributes: { "watchbill.verdict": "ask" },
  });
  expect(page.attributes).toMatchObject({
    "watchbill.verdict": "allow",
    "watchbill.effect": "irreversible",
    "watchbill.action.state": "attempted",
    "watchbill.decided_by": expect.any(String),
  });
  expect(wait.attributes["watchbill.wait.outcome"]).toBe("approved");
  expect(page.startMs <= wait.startMs && wait.startMs < wait.endMs && wait.endMs <= page.endMs).toBe(true);
  expect(spans.find(answered).attributes).toMatchObject({
    "gen_ai.provider.name": "ollama",
    "gen_ai.usage.input_tokens": expect.any(Number),
    "gen_ai.usage.cache_read.input_tokens": expect.any(Number),
    "gen_ai.response.finish_reasons": ["tool_call"],
  });

  const sent = JSON.parse(mcp.received.find(({ body }) => body.includes("tools/call")).body);
  expect(sent.params._meta.traceparent).toBe(`00-${TRACE}-${page.id}-01`);
  expect(shop.received[0].headers.traceparent).toBe(`00-${TRACE}-${read.id}-01`);
  expect(JSON.stringify(spans)).not.toMatch(/private words|Go\./);
});

test.each(["operator", "hook-gate", "tool-runner"])(
  "no span is an orphan after the %s is killed under load",
  async (victim) => {
    const { spans, env } = await startCollector();
    const look = calls(call("listdir", { path: "." }));
    const system = await deploy({
      agents,
      parts: { lead: [look, calls(invoke("solo"), invoke("solo"))], solo: [look, look, look] },
      env: { ...env, OTEL_BSP_MAX_EXPORT_BATCH_SIZE: "16" },
      // On a busy machine a short lease lapses, and the operator rightly takes that for a crash of its own.
      settings: victim === "operator" ? {} : { operator: { leaseSeconds: 60 } },
    });
    const ids = Array.from({ length: 10 }, (_, index) => `load-${index}`);
    await Promise.all(ids.map((id) => system.publish(dispatch("lead", id))));
    for (const requests of [30, 80]) {
      await until(() => system.model.requests.length >= requests);
      await system.restart(victim);
    }
    await Promise.all(ids.map((id) => system.finished(id)));
    const count = (start) => distinct(spans).filter(({ name }) => name.startsWith(start)).length;
    await until(() => count("invoke_agent") === 30 && count("execute_tool") === 90);
    expect(orphans(spans)).toEqual([]);
    if (victim !== "operator") expect(distinct(spans)).toHaveLength(spans.length);
  },
);

test("a wait shows at once, and neither parking nor a handover repeats a span", async () => {
  const { spans, env } = await startCollector();
  const slow = held({ text: "Done." });
  const system = await deploy({
    env,
    agents: { ...agents, solo: { tools: ["ask_user"] } },
    parts: { ...parts, solo: [calls(call("ask_user", { question: "Which?" })), slow] },
  });
  await system.publish(dispatch("lead", "asks"), underCaller());
  const { questions } = await system.waiting("asks");
  const shown = await until(() => named(spans, "answer_requested ask_user"));
  expect(shown).toMatchObject({
    parent: CALLER,
    attributes: { "watchbill.lineage": ["ops/lead", "ops/solo"] },
  });

  await system.http("POST", `/v1/questions/${questions[0].id}/answer`, { text: "That." });
  await slow.reached;
  await system.kill("operator", "SIGTERM");
  slow.release();
  await system.serve("operator");
  await system.finished("asks");
  await system.kill("operator", "SIGTERM");
  expect(named(spans, "await_answer ask_user")).toMatchObject({
    parent: shown.links[0],
    attributes: { "watchbill.wait.outcome": "answered" },
  });
  expect(orphans(spans)).toEqual([]);
  expect(distinct(spans)).toHaveLength(spans.length);
});

test("over gRPC, a tree with no caller's span starts the trace that its result names", async () => {
  const { spans, env } = await startGrpcCollector();
  const { traceId } = await (await deploy({ env })).result("solo");
  const run = await until(() => named(spans, "invoke_agent solo"));
  expect(spans).toMatchObject([
    { traceId, parent: run.id },
    { traceId, parent: undefined },
  ]);
});

test("content is given on request, cut to size, and the standard settings apply", async () => {
  const collector = await startCollector();
  const content = `private words ${"x".repeat(100_000)}`;
  const system = await deploy({
    settings: { mode: "auto" },
    parts: { solo: [calls(call("write", { path: "a", content }))] },
    env: {
      ...collector.env,
      OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true",
      OTEL_EXPORTER_OTLP_HEADERS: "x-team=sre",
      OTEL_SERVICE_NAME: "bots",
      OTEL_RESOURCE_ATTRIBUTES: "region=eu",
    },
  });
  await system.result("solo");
  const { resource } = await until(() => named(collector.spans, "invoke_agent solo"));
  expect(resource).toMatchObject({ "service.name": "bots", region: "eu" });
  expect(collector.headers[0]["x-team"]).toBe("sre");

  const chat = named(collector.spans, "chat scripted").attributes;
  const tool = named(collector.spans, "execute_tool write").attributes;
  expect(JSON.parse(chat["gen_ai.input.messages"])).toEqual([
    { role: "user", parts: [{ type: "text", content: "Go." }] },
  ]);
  expect(JSON.parse(chat["gen_ai.output.messages"])).toMatchObject([{ parts: [{ type: "tool_call" }] }]);
  expect(tool["gen_ai.tool.call.arguments"]).toContain("private words");
  for (const attributes of [chat, tool]) expect(JSON.stringify(attributes).length).toBeLessThan(20_000);
});

test("the sampler decides once for a whole tree, and follows the caller", async () => {
  const { spans, env } = await startCollector();
  const sampler = { OTEL_TRACES_SAMPLER: "parentbased_traceidratio", OTEL_TRACES_SAMPLER_ARG: "0" };
  const system = await deploy({
    agents,
    parts,
    settings: { mode: "auto" },
    env: { ...env, ...QUICK, ...sampler },
  });
  await system.result("lead", "no-caller");
  for (const flags of ["00", "01"]) {
    await system.publish(dispatch("lead", `flags-${flags}`), underCaller(flags));
    await system.finished(`flags-${flags}`);
  }
  await until(() => ["invoke_agent lead", "judge write", "run write"].every((name) => named(spans, name)));
  const ids = spans.map(
    ({ attributes }) => attributes["gen_ai.conversation.id"] ?? attributes["gen_ai.tool.call.id"],
  );
  expect(ids.filter((id) => !id.startsWith("flags-01"))).toEqual([]);
});

test.each(["hangs", "is down"])("a collector that %s holds no slot and no stop", async (state) => {
  const collector = await startCollector();
  collector.hangs = true;
  if (state === "is down") collector.stop();
  const env = { ...collector.env, ...QUICK, OTEL_EXPORTER_OTLP_TIMEOUT: "600000" };
  const system = await deploy({ env, settings: { operator: { slots: 1 } } });
  for (let count = 0; count < 20; count++) expect((await system.result("solo")).status).toBe("completed");
  const [operator] = system.live("operator");
  await system.kill("operator", "SIGTERM");
  expect(await operator.exited).toBe(0);
});

test("logs carry run and trace ids, and OPERATOR_LOG_LEVEL sets only the operator's level", async () => {
  const system = await deploy({
    agents,
    parts,
    settings: { mode: "auto" },
    env: { OPERATOR_LOG_LEVEL: "debug" },
  });
  const { body } = await system.http("POST", "/v1/runs?wait=true", dispatch("lead", "logged"));
  await until(() => system.logs("tool-runner").some(({ runId }) => runId));

  const about = { runId: "logged~1-0", traceId: body.traceId };
  expect(system.logs("operator")).toContainEqual(expect.objectContaining({ ...about, level: "debug" }));
  expect(system.logs("tool-runner")).toContainEqual(expect.objectContaining(about));
  expect(system.logs("hook-gate").filter(({ level }) => level === "debug")).toEqual([]);
});
