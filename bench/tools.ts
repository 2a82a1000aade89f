import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type ScriptedReply, serveScriptedModel } from "@watchbill/scripted-model";
import { pssMb } from "./proc.ts";
import { Processes } from "./processes.ts";
import { median } from "./spread.ts";
import { installPeers, peerPath } from "./systems/peer-packages.ts";
import type { Sitting } from "./systems/system.ts";

const COMMANDS = 100;
const LOG_MB = 1000;
const PATTERN = "ERROR.*pool exhausted";

type Call = NonNullable<ScriptedReply["calls"]>[number];

function writeLogs(workspace: string): void {
  const line = (n: number): string =>
    `2027-01-02T03:04:05.${n % 1000}Z INFO request=${n * 7919} GET /cart/${n % 977} 200 ${n % 89}ms\n`;
  const megabyte = Array.from({ length: 20_000 }, (_, n) => line(n))
    .join("")
    .slice(0, 999_999)
    .concat("\n");
  for (const folder of ["one", "many"]) mkdirSync(join(workspace, folder), { recursive: true });
  for (let n = 0; n < LOG_MB; n++) {
    const text = n === LOG_MB / 2 ? `${megabyte}ERROR db: pool exhausted\n` : megabyte;
    appendFileSync(join(workspace, "one/app.log"), text);
    writeFileSync(join(workspace, `many/${n}.log`), text);
  }
}

/** Times a call as the gap between two model requests, so the journal, the gate and the runner are all in it. */
export async function timeTools(sitting: Sitting): Promise<void> {
  const { scratch, root, options } = sitting;
  await installPeers(sitting);
  const [workspace, agent] = [join(scratch, "work"), join(scratch, "spaces/ops/agent/a.md")];
  mkdirSync(dirname(agent), { recursive: true });
  writeFileSync(agent, "---\nid: a\ntools: [bash, grep]\n---\nGo.\n");
  writeLogs(workspace);

  let trial = { call: { tool: "", arguments: {} } as Call, timesMs: [] as number[], sentMs: 0 };
  const model = await serveScriptedModel(({ results: [result] }) => {
    if (!result) {
      trial.sentMs = performance.now();
      return { calls: [trial.call] };
    }
    trial.timesMs.push(performance.now() - trial.sentMs);
    return { text: result.text };
  });
  const processes = new Processes(scratch, new AbortController());
  try {
    const setup = [
      "--spaces",
      "spaces",
      "--workspace",
      workspace,
      "--model",
      "ollama/mock",
      "--base-url",
      model.url,
    ];
    const up = [process.execPath, join(root, "bin/watchbill.js"), "up", "--json", "--port", "0", ...setup];
    const env = { XDG_CACHE_HOME: process.env.XDG_CACHE_HOME ?? `${process.env.HOME}/.cache` };
    const { httpUrl, token } = JSON.parse(await processes.start(up, { env }).firstLine);

    async function time(call: Call, expected: string, count: number): Promise<number> {
      trial = { call, timesMs: [], sentMs: 0 };
      for (let n = 0; n < count; n++) {
        const body = JSON.stringify({ agentID: "a", messages: [{ role: "user", content: "Go." }] });
        const response = await fetch(`${httpUrl}/v1/runs?wait=true`, {
          method: "POST",
          headers: { authorization: `Bearer ${token}` },
          body,
        });
        const { text } = Object(await response.json());
        if (!String(text).includes(expected)) throw new Error(`${call.tool} gave: ${text}`);
      }
      return median(trial.timesMs);
    }
    const show = (what: string, ours: number[], theirs: number[]): void =>
      console.log(
        `${what}: ${median(ours).toFixed(1)} ms against ${median(theirs).toFixed(1)} ms, ratio ${(median(ours) / median(theirs)).toFixed(2)}`,
      );

    const [ours, theirs]: [number[], number[]] = [[], []];
    for (let round = 0; round < options.rounds; round++) {
      ours.push(await time({ tool: "bash", arguments: { command: "echo ok" } }, "ok", COMMANDS));
      // It needs socat on the PATH.
      const peer = execFileSync(
        process.execPath,
        [peerPath(sitting, "sandbox-runtime.js"), String(COMMANDS)],
        { cwd: dirname(agent) },
      );
      theirs.push(median(JSON.parse(peer.toString())));
    }
    show("bash, beside sandbox-runtime", ours, theirs);

    const beforeMb = pssMb(processes.pids());
    for (const path of ["one", "many"]) {
      const [ours, theirs]: [number[], number[]] = [[], []];
      for (let round = 0; round < options.rounds + 2; round++) {
        ours.push(await time({ tool: "grep", arguments: { pattern: PATTERN, path } }, "pool exhausted", 1));
        const startMs = performance.now();
        execFileSync("rg", ["--no-config", "--line-number", PATTERN, path], {
          cwd: workspace,
          stdio: ["ignore", "pipe", "inherit"],
        });
        theirs.push(performance.now() - startMs);
      }
      show(
        `grep over ${LOG_MB} MB in ${path === "one" ? "one file" : `${LOG_MB} files`}, beside ripgrep`,
        ours,
        theirs,
      );
    }
    console.log(
      `Memory (PSS): ${beforeMb.toFixed(0)} MB before the searches, ${pssMb(processes.pids()).toFixed(0)} MB after`,
    );
  } finally {
    await Promise.all([processes.kill(), model.close()]);
  }
}
