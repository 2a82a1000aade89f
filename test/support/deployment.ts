import { join } from "node:path";
import { connect } from "@nats-io/transport-node";
import { connectionOptions, loadSettings, startService } from "@watchbill/platform";
import { SERVICES } from "@watchbill/protocol";
import { onTestFailed, onTestFinished } from "vitest";
import { DataFolder } from "../../apps/cli/src/data-folder.ts";
import { startNatsServer } from "../../apps/cli/src/embedded/nats-server.ts";
import { start, until } from "./command.ts";
import { scratch, space, writeFiles } from "./folders.ts";
import { plays, startModel } from "./model.ts";

const logsOf = (text) =>
  text
    .split("\n")
    .filter((line) => line.startsWith("{") && line.endsWith("}"))
    .map((line) => JSON.parse(line));

/** A real nats-server with the product's accounts, and each service in a process of its own. */
export async function deploy({
  agents = { solo: {} },
  tools,
  parts = {},
  files = {},
  settings = {},
  env = {},
  ...options
} = {}) {
  const { script = plays(parts), model: modelName = "ollama/scripted", services = SERVICES } = options;
  const home = scratch({
    "watchbill.yaml": JSON.stringify({ ...settings, operator: { leaseSeconds: 1, ...settings.operator } }),
  });
  const spaces =
    options.spaces ?? writeFiles(join(home, "spaces"), space({ agents, tools, more: options.spaceFiles }));
  const workspace = writeFiles(join(home, "workspace"), files);
  const data = new DataFolder(join(home, "data"), {});
  const loaded = loadSettings({ WATCHBILL_CONFIG: join(home, "watchbill.yaml") });
  const model = await startModel(script);
  const nats = await startNatsServer({ data, env: process.env, port: 0, maxBytes: loaded.storage.maxBytes });
  onTestFinished(() => nats.stop());

  const processes = [];
  const live = (name) =>
    processes.filter((one) => one.name === name && one.child.exitCode === null && !one.child.signalCode);
  onTestFailed(() => console.error(processes.map(({ stderr }) => stderr.slice(-3000)).join("")));

  async function serve(name, natsUrl = nats.url(name)) {
    const setup = [
      "--spaces",
      spaces,
      ...(options.ownWorkspace ? [] : ["--workspace", workspace]),
      "--model",
      modelName,
      "--base-url",
      model.url,
    ];
    const args = ["serve", name, "--data", data.path, "--port", "0", ...setup];
    const running = Object.assign(start(args, { cwd: home, env: { NATS_URL: natsUrl, ...env } }), {
      name,
    });
    processes.push(running);
    await until(() => running.stderr.includes('"ready"') || running.child.exitCode !== null);
    if (running.child.exitCode !== null) throw new Error(running.stderr);
    const grpcAddress = logsOf(running.stderr).find((line) => line.grpcAddress)?.grpcAddress;
    return Object.assign(running, { url: logsOf(running.stderr).find(({ url }) => url)?.url, grpcAddress });
  }

  async function kill(name, signal = "SIGKILL") {
    if (name === "nats-server") {
      const pid = nats.pid();
      process.kill(pid, signal);
      await until(() => nats.pid() !== pid);
    }
    for (const one of live(name)) one.child.kill(signal);
    await Promise.all(live(name).map(({ exited }) => exited));
  }

  async function login(user) {
    const inboxPrefix = user === "caller" ? undefined : `wb.inbox.${user}`;
    const connection = await connect({
      ...connectionOptions(nats.url(user)),
      inboxPrefix,
      reconnectTimeWait: 10,
      reconnectJitter: 0,
      maxReconnectAttempts: -1,
    });
    onTestFinished(() => connection.close());
    return connection;
  }

  /** What a service has in hand, for tests that play one of them. */
  async function as(name) {
    const site = {
      natsUrl: nats.url(name),
      keysFolder: data.file("keys"),
      settings: loaded,
      env: { WATCHBILL_LOG_LEVEL: "silent" },
    };
    const service = await startService(name, site, async (context) => ({ context, stop: async () => {} }));
    onTestFinished(() => service.stop());
    return service.context;
  }

  async function http(method, path, body, { gateway = live("gateway")[0], headers } = {}) {
    const response = await fetch(`${gateway.url}${path}`, {
      method,
      headers: { authorization: `Bearer ${data.secret("token")}`, ...headers },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    return { status: response.status, text, body: text.startsWith("{") ? JSON.parse(text) : undefined };
  }

  await Promise.all(services.map((name) => serve(name)));
  const caller = await login("caller");
  const heard = { result: [], events: [], rejected: [] };
  caller.subscribe("watchbill.>", {
    callback: (_, message) => heard[message.subject.split(".")[1]]?.push(message.json()),
  });
  await caller.flush();

  const get = async (id) => (await http("GET", `/v1/runs/${id}`)).body;
  const inStatus = (id, statuses) =>
    until(async () => {
      const run = await get(id);
      return statuses.includes(run.status) && run;
    });

  return {
    ...{ nats, home, spaces, workspace, data, model, caller, heard, serve, kill, live, login, as, http, get },
    logs: (name) => processes.filter((one) => one.name === name).flatMap(({ stderr }) => logsOf(stderr)),
    async restart(...names) {
      await Promise.all(names.map((name) => kill(name)));
      await Promise.all(names.filter((name) => name !== "nats-server").map((name) => serve(name)));
    },
    /** Publishes on the stored subject, and gives the server's acknowledgement. */
    async publish(body, options) {
      return (
        await caller.request("watchbill.dispatch", typeof body === "string" ? body : JSON.stringify(body), {
          timeout: 10_000,
          ...options,
        })
      ).json();
    },
    finished: (id) => inStatus(id, ["completed", "failed", "cancelled"]),
    waiting: (id) => inStatus(id, ["waiting"]),
    result: async (...given) => (await http("POST", "/v1/runs?wait=true", dispatch(...given))).body,
    approve: (id) => http("POST", `/v1/approvals/${id}/approve`),
  };
}

export function dispatch(agentID, id, more = {}) {
  return { type: "dispatch", agentID, id, messages: [{ role: "user", content: "Go." }], ...more };
}
