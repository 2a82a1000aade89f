import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { headers } from "@nats-io/transport-node";
import { expect, onTestFinished, test } from "vitest";
import { until } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { call, calls, invoke } from "./support/model.ts";

async function startCollector() {
  const spans = [];
  const server = createServer(async (request, response) => {
    for (const { resource, scopeSpans } of (await json(request).catch(() => ({}))).resourceSpans ?? []) {
      const service = resource.attributes.find(({ key }) => key === "service.name").value.stringValue;
      spans.push(...scopeSpans.flatMap((scope) => scope.spans.map((span) => ({ ...span, service }))));
    }
    response.end("{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    spans,
    env: {
      OTEL_EXPORTER_OTLP_ENDPOINT: url,
      OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
      OTEL_BSP_SCHEDULE_DELAY: "20",
    },
  };
}

const agents = { lead: { canInvokeAgents: ["solo"] }, solo: {} };
const parts = {
  lead: [calls(invoke("solo"))],
  solo: [calls(call("write", { path: "a", content: "private words" }))],
};

test("a tree is one trace under the caller's span, across services, a wait and a crash", async () => {
  const { spans, env } = await startCollector();
  const system = await deploy({ agents, parts, env });
  const [traceId, callerSpan] = ["ab".repeat(16), "cd".repeat(8)];
  const options = { headers: headers() };
  options.headers.set("traceparent", `00-${traceId}-${callerSpan}-01`);
  await system.publish(dispatch("lead", "traced"), options);
  const { approvals } = await system.waiting("traced");
  await until(() => spans.some(({ name }) => name === "execute_tool write"));
  await system.restart("operator");
  await system.approve(approvals[0].id);
  expect((await system.finished("traced")).traceId).toBe(traceId);
  await until(() => spans.length === 16);

  const byId = new Map(spans.map((span) => [span.spanId, span]));
  const path = (span) =>
    span.parentSpanId === callerSpan ? span.name : `${path(byId.get(span.parentSpanId))} > ${span.name}`;
  expect(new Set(spans.map((span) => span.traceId))).toEqual(new Set([traceId]));
  expect(new Set(spans.map((span) => `${span.service}: ${path(span)}`))).toEqual(
    new Set([
      "watchbill-operator: invoke_agent lead",
      "watchbill-operator: invoke_agent lead > chat scripted",
      "watchbill-tool-runner: invoke_agent lead > run #patch",
      "watchbill-operator: invoke_agent lead > execute_tool invoke_agent",
      "watchbill-hook-gate: invoke_agent lead > execute_tool invoke_agent > judge invoke_agent",
      "watchbill-operator: invoke_agent lead > invoke_agent solo",
      "watchbill-operator: invoke_agent lead > invoke_agent solo > chat scripted",
      "watchbill-operator: invoke_agent lead > invoke_agent solo > execute_tool write",
      "watchbill-hook-gate: invoke_agent lead > invoke_agent solo > execute_tool write > judge write",
      "watchbill-tool-runner: invoke_agent lead > invoke_agent solo > execute_tool write > run write",
    ]),
  );
  expect(JSON.stringify(spans)).not.toContain("private words");
});

test("a tree with no caller's span starts the trace that its result names", async () => {
  const { spans, env } = await startCollector();
  const system = await deploy({ env });
  const { body } = await system.http("POST", "/v1/runs?wait=true", dispatch("solo"));
  await until(() => spans.length === 2);

  const [chat, run] = spans;
  expect(run.parentSpanId).toBeUndefined();
  expect([chat.traceId, run.traceId, chat.parentSpanId]).toEqual([body.traceId, body.traceId, run.spanId]);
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
