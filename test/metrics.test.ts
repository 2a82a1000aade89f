import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http2";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { start, until, watchbill } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { scratch, space } from "./support/folders.ts";
import { call, calls, held, invoke, startModel } from "./support/model.ts";
import { startReceiver } from "./support/receiver.ts";
import { listen } from "./support/resource.ts";
import { adminUrl, sumOf, tokenFor } from "./support/scrape.ts";

const ADMIN = { WATCHBILL_ADMIN_PORT: "0" };
const write = calls(call("write", { path: "a", content: "private words" }));

const counts = async (system) => (await fetch(`${adminUrl(system.live("operator")[0])}/metrics`)).text();
const gauges = async (system) => (await system.http("GET", "/metrics")).text;
async function trees(system) {
  const text = await gauges(system);
  return ["queued", "running", "waiting"].map((state) => sumOf(text, "watchbill_runs", { state }));
}
const soon = (read) => expect.poll(read, { timeout: 20_000 });

test("a tree's tokens, cost, verdicts and calls are each counted once, under no made-up name", async () => {
  const usage = { inputTokens: 1000, outputTokens: 10, cacheReadTokens: 600 };
  const system = await deploy({
    env: ADMIN,
    model: "openai-compatible/priced",
    settings: { models: { prices: { priced: { inputUsd: 1, outputUsd: 10, cacheReadUsd: 0.5 } } } },
    agents: { lead: { canInvokeAgents: ["solo"] }, solo: {} },
    parts: {
      lead: [calls(invoke("solo")), { text: "Done." }].map((reply) => ({ ...reply, usage })),
      solo: [write, calls(call("invented_tool")), { text: "Done." }].map((reply) => ({ ...reply, usage })),
    },
  });
  await system.publish(dispatch("invented-agent", "refused"));
  await system.publish(dispatch("lead", "tree"));
  await system.approve((await system.waiting("tree")).approvals[0].id);
  const run = await system.finished("tree");
  await soon(async () => sumOf(await counts(system), "watchbill_runs_finished_total")).toBe(3);

  const text = await counts(system);
  for (const [name, labels, value] of [
    ["watchbill_runs_finished_total", { level: "child", status: "completed", agent_name: "ops/solo" }, 1],
    ["watchbill_runs_finished_total", { code: "AGENT_NOT_FOUND", agent_name: "(unknown)" }, 1],
    ["watchbill_tokens_total", {}, 5050],
    ["watchbill_tokens_total", { type: "cache_read", model: "priced" }, 3000],
    ["watchbill_model_unpriced_calls_total", {}, undefined],
    ["watchbill_verdicts_total", { verdict: "ask" }, 1],
    ["watchbill_verdicts_total", { verdict: "allow" }, 1],
    ["watchbill_verdicts_total", {}, 3],
    ["watchbill_actions_total", { state: "attempted" }, 1],
    ["watchbill_actions_total", { state: "uncertain" }, 0],
    ["gen_ai_client_operation_duration_seconds_count", {}, 5],
    ["gen_ai_client_token_usage_sum", { token_type: "input" }, run.usage.inputTokens],
    ["gen_ai_execute_tool_duration_seconds_count", { tool_name: "write" }, 1],
    ["gen_ai_invoke_agent_duration_seconds_count", {}, 3],
  ]) {
    expect.soft(sumOf(text, name, labels), `${name} ${JSON.stringify(labels)}`).toBe(value);
  }
  expect(sumOf(text, "watchbill_cost_usd_total")).toBeCloseTo(run.usage.costUsd, 9);
  expect(text).not.toMatch(/invented|private words/);
});

test("a failure is the first model's, the reply is its fallback's, and an unknown price is not zero", async () => {
  let asked = 0;
  const system = await deploy({
    env: ADMIN,
    model: "ollama/first",
    settings: { models: { fallback: "ollama/second-cloud" } },
    script: () => (asked++ === 0 ? { fail: { status: 401 } } : { text: "Done." }),
  });
  expect((await system.result("solo", "one")).status).toBe("completed");
  const text = await counts(system);
  expect(sumOf(text, "watchbill_model_failures_total", { model: "first", next: "fallback" })).toBe(1);
  expect(sumOf(text, "watchbill_model_unpriced_calls_total", { model: "second-cloud" })).toBe(1);
  expect(sumOf(text, "watchbill_cost_usd_total")).toBeUndefined();
});

test("gauges follow trees from the queue to their end, with or without an operator", async () => {
  const reply = held({ text: "Done." });
  const system = await deploy({
    services: ["registry", "hook-gate", "tool-runner", "gateway"],
    agents: { lead: { canInvokeAgents: ["slow"] }, slow: {}, solo: {} },
    parts: { lead: [calls(invoke("slow"), invoke("slow", "Also."))], slow: [reply], solo: [write] },
  });
  await system.publish(dispatch("lead", "busy"));
  await system.http("POST", "/v1/runs", dispatch("solo", "asks"));
  expect(await trees(system)).toEqual([2, 0, 0]);
  expect(sumOf(await gauges(system), "watchbill_queue_depth", { queue: "intake" })).toBe(2);
  expect(sumOf(await gauges(system), "watchbill_queue_age_seconds", { queue: "intake" })).toBeGreaterThan(0);

  await system.serve("operator");
  const { approvals } = await system.waiting("asks");
  await reply.reached;
  await soon(() => trees(system)).toEqual([0, 1, 1]);
  expect(sumOf(await gauges(system), "watchbill_approvals_pending")).toBe(1);
  expect(sumOf(await gauges(system), "watchbill_approvals_age_seconds")).toBeGreaterThan(0);
  reply.release();
  await system.finished("busy");

  // The request is still stored, since no operator takes the decision to the gate.
  await system.kill("operator", "SIGTERM");
  await system.approve(approvals[0].id);
  expect(sumOf(await gauges(system), "watchbill_approvals_pending")).toBe(0);
  expect(sumOf(await gauges(system), "watchbill_queue_age_seconds", { queue: "work" })).toBeGreaterThan(0);
  await system.serve("operator");
  await soon(() => trees(system)).toEqual([0, 0, 0]);
  expect(sumOf(await gauges(system), "watchbill_reading_failed")).toBe(0);
});

test("more approvals than are checked one by one are all counted", async () => {
  const system = await deploy({ parts: { solo: [write] } });
  for (let at = 0; at < 60; at++) await system.publish(dispatch("solo", `run-${at}`));
  await soon(() => trees(system)).toEqual([0, 0, 60]);
  expect(sumOf(await gauges(system), "watchbill_approvals_pending")).toBe(60);
});

test("the gateway's metrics need a viewer of every space", async () => {
  const tokens = [
    tokenFor("all", { roles: ["viewer"] }),
    tokenFor("some", { roles: [{ role: "viewer", spaces: ["ops"] }] }),
  ];
  const system = await deploy({ services: ["gateway"], settings: { tokens } });
  for (const [token, status] of Object.entries({ all: 200, some: 403, nobody: 401, "": 401 })) {
    const headers = { authorization: `Bearer ${token}` };
    expect((await system.http("GET", "/metrics", undefined, { headers })).status, token).toBe(status);
  }
});

test("without NATS a service is alive but not ready, and its gauges are absent", async () => {
  const system = await deploy({ env: ADMIN });
  const urls = ["registry", "operator", "hook-gate", "tool-runner", "gateway"].map((name) =>
    adminUrl(system.live(name)[0]),
  );
  const statuses = async (path) => [
    ...new Set(await Promise.all(urls.map(async (url) => (await fetch(url + path)).status))),
  ];
  for (const path of ["/healthz", "/readyz", "/metrics"]) await soon(() => statuses(path)).toEqual([200]);
  expect(await statuses("/v1/runs")).toEqual([404]);

  process.kill(system.nats.pid(), "SIGSTOP");
  try {
    expect(await statuses("/readyz")).toEqual([503]);
    expect(await statuses("/healthz")).toEqual([200]);
    const text = await gauges(system);
    expect(sumOf(text, "watchbill_reading_failed", { reading: "queues" })).toBe(1);
    expect(sumOf(text, "watchbill_queue_depth")).toBeUndefined();
  } finally {
    process.kill(system.nats.pid(), "SIGCONT");
  }
  await soon(() => statuses("/readyz")).toEqual([200]);
  await soon(async () => sumOf(await gauges(system), "watchbill_reading_failed")).toBe(0);
});

test("a service that drains is alive but not ready", async () => {
  const command = "touch begun; until [ -e go ]; do sleep 0.05; done";
  const system = await deploy({ env: ADMIN, parts: { solo: [calls(call("bash", { command }))] } });
  await system.publish(dispatch("solo", "slow"));
  await system.approve((await system.waiting("slow")).approvals[0].id);
  await until(() => existsSync(join(system.workspace, "begun")));
  const [runner] = system.live("tool-runner");
  runner.child.kill("SIGTERM");
  await soon(async () => (await fetch(`${adminUrl(runner)}/readyz`)).status).toBe(503);
  expect((await fetch(`${adminUrl(runner)}/healthz`)).status).toBe(200);
  writeFileSync(join(system.workspace, "go"), "");
  expect(await runner.exited).toBe(0);
});

test("bad settings are refused by name", async () => {
  const taken = new URL((await listen(() => {})).url);
  const otlp = { OTEL_EXPORTER_OTLP_METRICS_ENDPOINT: taken.href };
  for (const [env, says] of [
    [{ WATCHBILL_ADMIN_PORT: "http" }, /WATCHBILL_ADMIN_PORT: use a whole number/],
    [{ WATCHBILL_ADMIN_PORT: taken.port }, /Cannot open the admin port.*EADDRINUSE/],
    [{ ...otlp, OTEL_METRIC_EXPORT_INTERVAL: "1m" }, /OTEL_METRIC_EXPORT_INTERVAL: use/],
    [{ ...otlp, OTEL_EXPORTER_OTLP_METRICS_PROTOCOL: "udp" }, /"udp" is not supported/],
  ]) {
    const options = { cwd: scratch(), env: { NATS_URL: taken.host, ...env } };
    expect(await watchbill(["serve", "operator"], options)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(says),
    });
  }
});

async function embedded() {
  const cwd = scratch(space({ agents: { solo: {} } }));
  const { url } = await startModel(() => ({ text: "Done." }));
  const data = scratch();
  return { cwd, setup: ["--spaces", cwd, "--data", data, "--model", "ollama/scripted", "--base-url", url] };
}

async function runOnce(env) {
  const { cwd, setup } = await embedded();
  return watchbill(["run", "solo", "Go.", "--json", ...setup], { cwd, env });
}

test("`up` shows every service in one scrape, and exports the same over OTLP", async () => {
  const collector = await startReceiver(() => 200);
  const { cwd, setup } = await embedded();
  const env = {
    OTEL_EXPORTER_OTLP_METRICS_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
    OTEL_METRIC_EXPORT_INTERVAL: "300",
  };
  const up = start(["up", "--port", "0", "--json", ...setup], { cwd, env });
  await until(() => up.stdout.endsWith("\n"));
  const { httpUrl, token } = JSON.parse(up.stdout);
  const headers = { authorization: `Bearer ${token}` };
  await fetch(`${httpUrl}/v1/runs?wait=true`, {
    method: "POST",
    headers,
    body: JSON.stringify(dispatch("solo", "one")),
  });

  const exported = (wanted) =>
    collector.got
      .at(-1)
      ?.json.resourceMetrics[0].scopeMetrics.flatMap(({ metrics }) => metrics)
      .find(({ name }) => name === wanted);
  await soon(() => exported("gen_ai.invoke_agent.duration")).toMatchObject({
    unit: "s",
    histogram: { dataPoints: [{ count: 1 }] },
  });
  await soon(() => exported("watchbill.queue.depth")?.gauge.dataPoints).toHaveLength(3);
  const text = await (await fetch(`${httpUrl}/metrics`, { headers })).text();
  expect(sumOf(text, "watchbill_runs_finished_total")).toBe(1);
  expect(sumOf(text, "watchbill_storage_used_bytes")).toBeGreaterThan(0);
  up.child.kill("SIGTERM");
  expect(await up.exited).toBe(0);
});

test("one command exports its counts as it ends, over gRPC too", async () => {
  const got = [];
  const server = createServer().on("stream", async (stream, headers) => {
    got.push(`${headers[":path"]} ${await buffer(stream)}`);
    stream.respond({ "content-type": "application/grpc", "grpc-status": "0" }, { endStream: true });
  });
  server.on("sessionError", () => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const { code } = await runOnce({
    OTEL_EXPORTER_OTLP_METRICS_ENDPOINT: `http://127.0.0.1:${server.address().port}`,
    OTEL_EXPORTER_OTLP_METRICS_PROTOCOL: "grpc",
  });
  expect(code).toBe(0);
  await soon(() => got.join()).toMatch(/MetricsService\/Export .*watchbill\.runs\.finished/s);
});

test.each([
  { collector: "takes only traces", answer: (response) => response.writeHead(404).end() },
  { collector: "never answers", answer: () => {} },
])("a collector that $collector is not heard of, and does not hold the command", async ({ answer }) => {
  const { url, received } = await listen((request, response) =>
    request.url === "/v1/metrics" ? answer(response) : response.end(),
  );
  // Longer than the test may take.
  const patient = {
    OTEL_EXPORTER_OTLP_TIMEOUT: "600000",
    OTEL_METRIC_EXPORT_TIMEOUT: "600000",
    OTEL_METRIC_EXPORT_INTERVAL: "600000",
  };
  const { code, stderr } = await runOnce({ OTEL_EXPORTER_OTLP_ENDPOINT: url, ...patient });
  expect(code).toBe(0);
  expect(stderr).not.toMatch(/metric|otlp|export/i);
  expect(received.map((request) => request.url)).toContain("/v1/metrics");
});

test("OTEL_METRICS_EXPORTER=none leaves only traces", async () => {
  const { url, received } = await listen((_, response) => response.end());
  await runOnce({ OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_METRICS_EXPORTER: "none" });
  expect(new Set(received.map((request) => request.url))).toEqual(new Set(["/v1/traces"]));
});
