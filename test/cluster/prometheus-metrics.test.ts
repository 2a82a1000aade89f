import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import dashboard from "../../deploy/monitoring/dashboard.json" with { type: "json" };
import { launch, until } from "../support/command.ts";
import { deploy, dispatch } from "../support/deployment.ts";
import { scratch } from "../support/folders.ts";
import { call, calls, invoke } from "../support/model.ts";
import { startReceiver } from "../support/receiver.ts";
import { listen } from "../support/resource.ts";
import { adminUrl, tokenFor } from "../support/scrape.ts";

const MONITORING = fileURLToPath(new URL("../../deploy/monitoring/", import.meta.url));
const VARIABLES = { $namespace: ".*", $__rate_interval: "5m", $__range: "5m" };

function promtool(args, input) {
  const { status, stdout, stderr, error } = spawnSync("promtool", args, { cwd: MONITORING, input });
  expect(status, `${error ?? ""}${stdout}${stderr}`).toBe(0);
}

async function startPrometheus(jobs) {
  const config = {
    global: { scrape_interval: "1s", evaluation_interval: "1s" },
    rule_files: [`${MONITORING}alerts.yaml`],
    scrape_configs: jobs,
  };
  const { url, stop } = await listen(() => {});
  stop();
  // Debian's build would otherwise take the machine's own settings and data.
  const own = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"];
  const server = launch("prometheus", [...own, `--web.listen-address=${new URL(url).host}`], {
    cwd: scratch({ "prometheus.yml": JSON.stringify(config) }),
  });
  await until(() => server.stderr.includes("Server is ready"));
  return async (query) => {
    const { data, error } = await (
      await fetch(`${url}/api/v1/query?${new URLSearchParams({ query })}`)
    ).json();
    expect(error, query).toBeUndefined();
    return data.result.map(({ value }) => Number(value[1]));
  };
}

test("promtool accepts the rules, and their cases pass", () => {
  promtool(["check", "rules", "--lint-fatal", "alerts.yaml"]);
  promtool(["test", "rules", "alerts.test.yaml"]);
});

test("Prometheus scrapes real services, every panel has data, and an uncertain effect fires", async () => {
  const receiver = await startReceiver(() => 500);
  let asked = 0;
  const system = await deploy({
    env: { WATCHBILL_ADMIN_PORT: "0", SECRET: `whsec_${Buffer.alloc(32, "key").toString("base64")}` },
    model: "openai-compatible/priced",
    settings: {
      tokens: [tokenFor("prometheus", { roles: ["viewer"] })],
      models: { prices: { priced: { inputUsd: 1, outputUsd: 4 } } },
      deliveries: { webhooks: { broken: { url: receiver.url, secretVariables: ["SECRET"] } } },
    },
    agents: { lead: { canInvokeAgents: ["solo"] }, solo: {}, asks: {}, lost: {} },
    parts: {
      lead: [() => (asked++ % 2 ? calls(invoke("solo")) : { fail: "disconnect" })],
      solo: [calls(call("read", { path: "missing" }))],
      asks: [calls(call("write", { path: "a", content: "b" }))],
      lost: [calls(call("bash", { command: "touch begun; sleep 60" }))],
    },
  });
  const gateways = [system.live("gateway")[0], await system.serve("gateway")];
  const others = ["registry", "operator", "hook-gate"].map((name) => adminUrl(system.live(name)[0]));
  const targets = (urls) => [{ targets: urls.map((url) => new URL(url).host) }];
  const ask = await startPrometheus([
    { job_name: "admin", static_configs: targets(others) },
    {
      job_name: "gateway",
      authorization: { credentials: "prometheus" },
      static_configs: targets(gateways.map(({ url }) => url)),
    },
  ]);
  const soon = (query) => expect.poll(() => ask(query), { timeout: 30_000, interval: 250, message: query });

  // Twice, since a rate needs a series to grow after it was first seen.
  for (const round of [1, 2]) {
    await system.result("lead", `tree-${round}`);
    await system.publish(dispatch("nobody", `refused-${round}`));
    await soon('sum(watchbill_runs_finished_total{level="root"})').toEqual([2 * round]);
  }
  await system.publish(dispatch("asks", "asks"));
  await system.http("POST", "/v1/alerts/alertmanager", {
    version: "4",
    groupKey: "unrouted",
    alerts: [{ status: "firing", labels: { alertname: "Down" }, startsAt: new Date().toISOString() }],
  });
  await system.publish(dispatch("lost", "lost"));
  await system.approve((await system.waiting("lost")).approvals[0].id);
  await until(() => existsSync(join(system.workspace, "begun")));
  await system.restart("tool-runner");
  await soon('ALERTS{alertname="WatchbillUncertainEffect", alertstate="firing"}').toEqual([1]);
  expect(await ask("up")).toEqual([1, 1, 1, 1, 1]);

  const queries = dashboard.panels.flatMap(({ title, targets = [] }) =>
    targets.map(({ expr }) => ({ title, query: expr.replace(/\$\w+/g, (name) => VARIABLES[name]) })),
  );
  for (const { title, query } of queries)
    expect.soft((await ask(query)).some(Number.isFinite), `${title}: ${query}`).toBe(true);
  const panel = (wanted) => queries.find(({ title }) => title === wanted).query;
  // Two gateways report each of these.
  await soon(panel("Pending approvals")).toEqual([1]);
  await soon(panel("Held incidents")).toEqual([1]);
  await soon(`${panel("Failing deliveries")} > bool 0`).toEqual([1]);

  for (const url of [...others, adminUrl(gateways[0])])
    promtool(["check", "metrics"], await (await fetch(`${url}/metrics`)).text());
});
