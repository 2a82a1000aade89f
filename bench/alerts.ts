import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { loadSettings } from "@watchbill/platform";
import { serveScriptedModel } from "@watchbill/scripted-model";
import { DataFolder } from "../apps/cli/src/data-folder.ts";
import { startNatsServer } from "../apps/cli/src/embedded/nats-server.ts";
import { post } from "./http.ts";
import { Processes } from "./processes.ts";
import type { Sitting } from "./systems/system.ts";

const INCIDENTS = 20;
const SENDERS = 32;
/** Of an incident's deliveries, one in this many brings a new alert. */
const NEW_EVERY = 25;
const READY_MS_MAX = 60_000;

/** Like Alertmanager, every delivery carries its whole group. */
function delivery(n: number): object {
  const [node, round] = [`node-${n % INCIDENTS}`, Math.floor(n / INCIDENTS)];
  const alerts = Array.from({ length: 1 + Math.floor(round / NEW_EVERY) }, (_, pod) => ({
    status: "firing",
    labels: { alertname: "PodNotReady", severity: "warning", namespace: "shop", node, pod: `pod-${pod}` },
    annotations: { summary: `pod-${pod} on ${node} has not been ready for five minutes.` },
    startsAt: "2027-01-02T03:00:00.123456789Z",
    endsAt: "0001-01-01T00:00:00Z",
    generatorURL: "http://prometheus.example/graph?g0.expr=kube_pod_status_ready+%3D%3D+0",
  }));
  return { version: "4", status: "firing", groupKey: `{}:{node="${node}"}`, groupLabels: { node }, alerts };
}

/** Times each acknowledgement of a storm over two gateways, with every service in a process of its own. */
export async function timeAlerts({ scratch, root }: Sitting, count = 10_000): Promise<void> {
  const agent = join(scratch, "spaces/ops/agent/a.md");
  mkdirSync(dirname(agent), { recursive: true });
  writeFileSync(agent, "---\nid: a\ntools: []\n---\nGo.\n");
  const data = new DataFolder(join(scratch, "data"), {});
  const { maxBytes } = loadSettings({}).storage;
  const nats = await startNatsServer({ data, env: process.env, port: 0, maxBytes });
  // A model that takes a while keeps the runs open, so new alerts steer them.
  const model = await serveScriptedModel(() => sleep(2000, { text: "Done." }));
  const failure = new AbortController();
  const groups: Processes[] = [];

  /** Gives the URL that the service logs, if it has one. */
  async function serve(name: Parameters<typeof nats.url>[0]): Promise<string | undefined> {
    const processes = new Processes(scratch, failure);
    groups.push(processes);
    const command = [
      ...[
        process.execPath,
        join(root, "bin/watchbill.js"),
        "serve",
        name,
        "--data",
        data.path,
        "--port",
        "0",
      ],
      ...["--spaces", "spaces", "--model", "ollama/mock", "--base-url", model.url],
    ];
    const cache = process.env.XDG_CACHE_HOME ?? `${process.env.HOME}/.cache`;
    processes.start(command, { env: { NATS_URL: nats.url(name), XDG_CACHE_HOME: cache } });
    for (const untilMs = Date.now() + READY_MS_MAX; !processes.log.includes('"ready"'); await sleep(20)) {
      if (failure.signal.aborted || Date.now() > untilMs)
        throw new Error(`${name} did not start: ${processes.log}`);
    }
    return /"url":"(http[^"]+)"/.exec(processes.log)?.[1];
  }

  try {
    const gateways = await Promise.all([serve("gateway"), serve("gateway")]);
    await Promise.all([serve("registry"), serve("operator"), serve("hook-gate"), serve("tool-runner")]);
    const headers = { authorization: `Bearer ${data.secret("token")}` };
    const timesMs: number[] = [];
    let next = 0;
    const send = async (): Promise<void> => {
      for (let n = next++; n < count; n = next++) {
        // Each incident's deliveries alternate between the gateways.
        const url = `${gateways[(n + Math.floor(n / INCIDENTS)) % 2]}/v1/alerts/alertmanager?agent=a`;
        const [body, sentMs] = [delivery(n), performance.now()];
        await post(url, body, headers);
        timesMs.push(performance.now() - sentMs);
      }
    };
    const startMs = performance.now();
    await Promise.all(Array.from({ length: SENDERS }, send));
    const seconds = (performance.now() - startMs) / 1000;

    // Long enough for a sweep to start any run too many.
    await sleep(2000);
    const { runs } = Object(await (await fetch(`${gateways[0]}/v1/runs?limit=1000`, { headers })).json());
    if (runs.length !== INCIDENTS) throw new Error(`${INCIDENTS} incidents made ${runs.length} runs.`);
    timesMs.sort((a, b) => a - b);
    const at = (share: number): string => `${timesMs[Math.ceil(share * count) - 1]?.toFixed(1)} ms`;
    console.log(
      `${count} deliveries from ${SENDERS} senders, 1 in ${NEW_EVERY} with a new alert, over two gateways: ` +
        `${runs.length} runs, ${Math.round(count / seconds)} a second, p50 ${at(0.5)}, p99 ${at(0.99)}, max ${at(1)}`,
    );
  } finally {
    await Promise.all(groups.map((group) => group.kill()));
    await Promise.all([nats.stop(), model.close()]);
  }
}
