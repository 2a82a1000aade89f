import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { post } from "./http.ts";
import { startMock } from "./mock/client.ts";
import { Processes } from "./processes.ts";
import { spreadOf } from "./spread.ts";
import type { Sitting } from "./systems/system.ts";

const CALLERS = 64;
const REPEATS = 30;

/** Each with the number of runs that its first page must have. */
const QUERIES: [string, number][] = [
  ["", 50],
  ["status=completed&agent=a&label=team=t7", 50],
  ["label=ticket=n3", 1],
  ["search=ticket-nobody-has", 0],
  ["status=failed", 0],
];

/** Stores real runs of one turn, starts the instance again, and times whole HTTP requests. */
export async function timeListing({ scratch, root }: Sitting, count: number): Promise<void> {
  const agent = join(scratch, "spaces/ops/agent/a.md");
  mkdirSync(dirname(agent), { recursive: true });
  writeFileSync(agent, "---\nid: a\ntools: []\n---\nGo.\n");
  const failure = new AbortController();
  const groups = [0, 1, 2].map(() => new Processes(scratch, failure)) as [Processes, Processes, Processes];
  try {
    const { url } = await startMock(groups[0]);
    async function up(processes: Processes): Promise<{ runs: string; headers: Record<string, string> }> {
      const command = [
        ...[process.execPath, join(root, "bin/watchbill.js"), "up", "--json", "--port", "0"],
        ...["--model", "openai-compatible/mock", "--base-url", `${url}/v1`],
      ];
      const env = { XDG_CACHE_HOME: process.env.XDG_CACHE_HOME ?? `${process.env.HOME}/.cache` };
      const { httpUrl, token } = JSON.parse(
        await processes.start(command, { env, graceful: true }).firstLine,
      );
      return { runs: `${httpUrl}/v1/runs`, headers: { authorization: `Bearer ${token}` } };
    }

    const filling = await up(groups[1]);
    let next = 0;
    const fill = async (): Promise<void> => {
      for (let n = next++; n < count; n = next++) {
        const labels = { team: `t${n % 10}`, ticket: `n${n}` };
        const dispatch = { agentID: "a", labels, messages: [{ role: "user", content: '{"reads":0}' }] };
        await post(`${filling.runs}?wait=true`, dispatch, filling.headers);
      }
    };
    await Promise.all(Array.from({ length: CALLERS }, fill));
    await groups[1].stop();

    const startMs = performance.now();
    const { runs, headers } = await up(groups[2]);
    console.log(`Start with ${count} runs stored: ${Math.round(performance.now() - startMs)} ms`);
    async function list(query: string, expected: number): Promise<number> {
      const askedMs = performance.now();
      const page = Object(await (await fetch(`${runs}?${query}`, { headers })).json());
      if (page.runs?.length !== expected) throw new Error(`?${query} gave ${page.runs?.length} runs.`);
      return performance.now() - askedMs;
    }
    console.log(`The first list, which reads the index: ${Math.round(await list("", 50))} ms`);
    for (const [query, expected] of QUERIES) {
      const timesMs = [];
      for (let n = 0; n < REPEATS; n++) timesMs.push(await list(query, expected));
      const { median, min, max } = spreadOf(timesMs);
      console.log(`GET /v1/runs?${query}: ${median.toFixed(1)} ms (${min.toFixed(1)}–${max.toFixed(1)})`);
    }
  } finally {
    await Promise.all(groups.map((group) => group.kill()));
  }
}
