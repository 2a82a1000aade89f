import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { post } from "../http.ts";
import { installPeers, peerPath, peerVersion } from "./peer-packages.ts";
import type { System } from "./system.ts";

const START_TIMEOUT_MS = 60_000;
/** Random keys, enough to reach each of the server's partitions. They come up one by one. */
const READINESS_KEYS = 200;

async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

async function postOnceUp(url: string, body: unknown): Promise<unknown> {
  for (const endMs = Date.now() + START_TIMEOUT_MS; ; await sleep(200)) {
    try {
      return await post(url, body);
    } catch (error) {
      if (Date.now() > endMs) throw error;
    }
  }
}

/** One server and one worker. Storage is as it comes, which syncs the log before it acknowledges. */
export const restate: System = {
  prepare: installPeers,

  async start(site) {
    const { processes, folder, workspace, mockUrl } = site;
    const workerUrl = await processes.start([process.execPath, peerPath(site, "restate.js")], {
      env: { MODEL_URL: `${mockUrl}/v1`, WORKSPACE: workspace, RESTATE_LOGGING: "WARN" },
    }).firstLine;

    const [fabric, admin, ingress] = await freePorts(3);
    const server = peerPath(
      site,
      `node_modules/@restatedev/restate-server-linux-${process.arch}/bin/restate-server`,
    );
    const loopback = ["--listen-mode=tcp", "--bind-ip=127.0.0.1", "--advertised-host=127.0.0.1"];
    processes.start([server, "--no-logo", ...loopback, `--bind-port=${fabric}`], {
      env: {
        RESTATE_BASE_DIR: join(folder, "data"),
        RESTATE_ADMIN__BIND_ADDRESS: `127.0.0.1:${admin}`,
        RESTATE_INGRESS__BIND_ADDRESS: `127.0.0.1:${ingress}`,
        RESTATE_ADMIN__DISABLE_WEB_UI: "true",
        RESTATE_DISABLE_TELEMETRY: "true",
        RESTATE_LOG_FILTER: "warn",
      },
    });

    const url = `http://127.0.0.1:${ingress}`;
    await postOnceUp(`http://127.0.0.1:${admin}/deployments`, { uri: workerUrl });
    await Promise.all(
      Array.from({ length: READINESS_KEYS }, () => postOnceUp(`${url}/readiness/${randomUUID()}/check`, {})),
    );

    const version = (name: string): string => peerVersion(site, name);
    return {
      versions: `Restate ${version("@restatedev/restate-server")}, its SDK ${version("@restatedev/restate-sdk")}, openai ${version("openai")}`,
      run: (id, prompt) => post(`${url}/agent/${id}/run`, prompt),
    };
  },
};
