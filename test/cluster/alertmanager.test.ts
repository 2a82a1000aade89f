import { createHmac, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { launch, until } from "../support/command.ts";
import { deploy } from "../support/deployment.ts";
import { scratch, writeFiles } from "../support/folders.ts";
import { listen } from "../support/resource.ts";

const manual = readFileSync(new URL("../../docs/alerts.md", import.meta.url), "utf8");

async function freeAddress() {
  const { url, stop } = await listen(() => {});
  stop();
  return new URL(url).host;
}

test("a Prometheus rule fires through Alertmanager and ends as one investigation at a webhook", async () => {
  let up = 0;
  const target = await listen((_, response) =>
    response
      .setHeader("content-type", "text/plain")
      .end(`checkout_up{pod="a"} ${up}\ncheckout_up{pod="b"} ${up}\n`),
  );
  const hook = await listen((_, response) => response.end());
  const key = randomBytes(32);
  const system = await deploy({
    agents: { "incident-commander": {} },
    parts: { "incident-commander": [{ text: "Both pods are down." }] },
    env: { HOOK_SECRET: `whsec_${key.toString("base64")}` },
    settings: { deliveries: { webhooks: { oncall: { url: hook.url, secretVariables: ["HOOK_SECRET"] } } } },
  });

  const cwd = scratch({ token: system.data.secret("token") });
  const receiver = /### Alertmanager\s+```yaml\n(.*?)```/s
    .exec(manual)[1]
    .replace("route:\n", "route:\n  group_wait: 1s\n  group_interval: 1s\n  repeat_interval: 1s\n")
    .replace(/http:\/\/watchbill:\d+/, system.live("gateway")[0].url)
    .replace("/etc/alertmanager/watchbill-token", join(cwd, "token"));
  const address = await freeAddress();
  const rule = {
    alert: "CheckoutDown",
    expr: "checkout_up == 0",
    labels: { severity: "critical", namespace: "shop" },
    annotations: { summary: "{{ $labels.pod }} is down" },
  };
  writeFiles(cwd, {
    "alertmanager.yml": receiver,
    "rules.yml": JSON.stringify({ groups: [{ name: "shop", rules: [rule] }] }),
    "prometheus.yml": JSON.stringify({
      global: { scrape_interval: "1s", evaluation_interval: "1s" },
      rule_files: ["rules.yml"],
      scrape_configs: [{ job_name: "shop", static_configs: [{ targets: [new URL(target.url).host] }] }],
      alerting: { alertmanagers: [{ static_configs: [{ targets: [address] }] }] },
    }),
  });
  launch(
    "prometheus-alertmanager",
    [
      "--config.file=alertmanager.yml",
      "--storage.path=alerts",
      `--web.listen-address=${address}`,
      "--cluster.listen-address=",
    ],
    { cwd },
  );
  launch(
    "prometheus",
    ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0"],
    { cwd },
  );

  const { headers, body } = await until(() => hook.received[0], 90_000);
  const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`;
  expect(headers["webhook-signature"]).toBe(
    `v1,${createHmac("sha256", key).update(signed).digest("base64")}`,
  );
  expect(JSON.parse(body)).toMatchObject({
    type: "run.completed",
    data: {
      root: {
        labels: { alertname: "CheckoutDown", severity: "critical" },
        origin: { source: "alertmanager" },
      },
      run: { text: "Both pods are down." },
    },
  });
  expect(system.model.requests[0].prompt).toContain("a is down");

  const sent = async () => {
    const metrics = await (await fetch(`http://${address}/metrics`)).text();
    return Number(/^alertmanager_notifications_total\{integration="webhook".*\} (\d+)/m.exec(metrics)[1]);
  };
  await until(async () => (await sent()) >= 3);
  up = 1;
  const list = async (what) => (await system.http("GET", `/v1/${what}`)).body[what];
  await until(async () => (await list("incidents"))[0].state === "resolved", 90_000);
  expect(await list("incidents")).toMatchObject([{ firing: 0, resolved: 2 }]);
  expect(await list("runs")).toHaveLength(1);
  expect(hook.received).toHaveLength(1);
});
