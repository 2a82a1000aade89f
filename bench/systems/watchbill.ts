import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, type Msg, type NatsConnection } from "@nats-io/transport-node";
import { connectionOptions } from "@watchbill/platform";
import { type DispatchInput, publicSubjects } from "@watchbill/protocol";
import { findProgram } from "../../apps/cli/src/programs/index.ts";
import { post } from "../http.ts";
import { AGENT } from "../mock/task.ts";
import type { Options } from "../options.ts";
import type { System } from "./system.ts";

interface Result {
  status: string;
  text: string;
  error?: { message: string };
}

interface Doors {
  nats: NatsConnection;
  httpUrl: string;
  token: string;
}

const RUN_TIMEOUT_MS = 60_000;

const AGENT_FILE = `---
id: ${AGENT}
description: Does the task that it is given
tools: [read]
canInvokeAgents: [${AGENT}]
---
Do the task.
`;

const WAYS: Record<
  Options["via"],
  (doors: Doors, dispatch: DispatchInput & { id: string }) => Promise<Result>
> = {
  async dispatch({ nats }, dispatch) {
    const result = await new Promise<Msg>((resolve, reject) => {
      nats.subscribe(publicSubjects.result(dispatch.id), {
        max: 1,
        callback: (error, message) => (error ? reject(error) : resolve(message)),
      });
      nats.publish(publicSubjects.dispatch, JSON.stringify(dispatch));
    });
    return result.json();
  },
  run: async ({ nats }, dispatch) =>
    (await nats.request(publicSubjects.run, JSON.stringify(dispatch), { timeout: RUN_TIMEOUT_MS })).json(),
  http: ({ httpUrl, token }, dispatch) =>
    post(`${httpUrl}/v1/runs?wait=true`, dispatch, { authorization: `Bearer ${token}` }),
};

/** `watchbill up` with its default settings, and with tracing on. */
export const watchbill: System = {
  async prepare({ root, scratch }) {
    // A copy, so that a build during the sitting changes nothing.
    const product = join(scratch, "watchbill");
    for (const part of ["bin", "dist", "package.json"])
      cpSync(join(root, part), join(product, part), { recursive: true });
    symlinkSync(join(root, "node_modules"), join(product, "node_modules"));
    const server = await findProgram("nats-server", { env: process.env, notify: console.error });
    symlinkSync(server, join(product, "bin/nats-server"));
    mkdirSync(join(product, "spaces/bench/agent"), { recursive: true });
    writeFileSync(join(product, `spaces/bench/agent/${AGENT}.md`), AGENT_FILE);
  },

  async start({ options: { via, profile }, scratch, name, folder, workspace, mockUrl, processes }) {
    const product = join(scratch, "watchbill");
    const profiling = profile
      ? ["--cpu-prof", `--cpu-prof-dir=${profile}`, `--cpu-prof-name=${name}.cpuprofile`]
      : [];
    const command = [
      ...[process.execPath, ...profiling, join(product, "bin/watchbill.js"), "up", "--json", "--port", "0"],
      ...["--spaces", join(product, "spaces"), "--workspace", workspace, "--data", join(folder, "data")],
      ...["--model", "openai-compatible/mock", "--base-url", `${mockUrl}/v1`],
    ];
    const env = { PATH: `${join(product, "bin")}:/usr/bin:/bin`, OTEL_EXPORTER_OTLP_ENDPOINT: mockUrl };
    const { natsUrl, httpUrl, token } = JSON.parse(
      await processes.start(command, { env, graceful: true }).firstLine,
    );
    const nats = await connect({ ...connectionOptions(natsUrl), reconnect: false, noAsyncTraces: true });
    const { version } = JSON.parse(readFileSync(join(product, "package.json"), "utf8"));

    return {
      versions: `Watchbill ${version}, nats-server ${nats.info?.version}`,
      async run(id, content) {
        const dispatch = { id, agentID: AGENT, messages: [{ role: "user" as const, content }] };
        const { status, text, error } = await WAYS[via]({ nats, httpUrl, token }, dispatch);
        if (status !== "completed") throw new Error(`A run ended as ${status}: ${error?.message}`);
        return text;
      },
      close: () => nats.close(),
    };
  },
};
