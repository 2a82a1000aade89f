import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Mock } from "./mock/client.ts";
import { answerTo, turnsOf } from "./mock/task.ts";
import type { Options } from "./options.ts";
import { cpuMs, pssMb } from "./proc.ts";
import type { Processes } from "./processes.ts";
import { median } from "./spread.ts";
import type { Started } from "./systems/system.ts";
import type { Workload } from "./workloads/workload.ts";

export interface Figures {
  turnsPerSecond: number;
  treesPerSecond: number;
  cpuMsPerTurn: number;
  pssMb: number;
  /** From one model request to the next. It has a meaning only where a tree is one run. */
  turnMs: number;
  /** From the dispatch to the result. */
  treeMs: number;
  spansPerTurn: number;
}

interface Bench {
  workload: Workload;
  system: Started;
  mock: Mock;
  processes: Processes;
  options: Options;
}

const TREES_MAX = 1_000_000;
const ALONE_SECONDS_MAX = 3;
const ALONE_TREES_MIN = 5;

/** A closed loop: each caller sends its next task when its last is answered. Returns how long each took. */
async function load(
  { workload: { task }, system, mock }: Bench,
  { callers, more }: { callers: number; more(sent: number): boolean },
): Promise<number[]> {
  const prompt = JSON.stringify(task);
  const expected = answerTo(task);
  const before = await mock.tally();
  const durationsMs: number[] = [];
  let sent = 0;

  async function call(): Promise<void> {
    while (more(sent)) {
      if (++sent > TREES_MAX) throw new Error(`The limit is ${TREES_MAX} trees. Use a shorter --window.`);
      const startMs = performance.now();
      const answer = await system.run(randomUUID(), prompt);
      durationsMs.push(performance.now() - startMs);
      if (answer !== expected) throw new Error(`A run answered "${answer}", and not "${expected}".`);
    }
  }
  await Promise.all(Array.from({ length: callers }, call));

  const turns = (await mock.tally()).turns - before.turns;
  if (turns !== sent * turnsOf(task))
    throw new Error(`${sent} trees took ${turns} model turns, and not ${sent * turnsOf(task)}.`);
  return durationsMs;
}

type Window = Pick<Figures, "turnsPerSecond" | "cpuMsPerTurn" | "pssMb">;

async function watchWindow({ mock, processes, options }: Bench): Promise<Window> {
  async function readAfter(seconds: number): Promise<{ turns: number; atMs: number; cpuMs: number }> {
    await sleep(seconds * 1000);
    const { turns } = await mock.tally();
    return { turns, atMs: performance.now(), cpuMs: cpuMs(processes.pids()) };
  }
  const first = await readAfter(options.warmup);
  const last = await readAfter(options.window);
  const turns = last.turns - first.turns;
  if (turns === 0) throw new Error("No model turn fell in the window. Use a longer --window.");
  return {
    turnsPerSecond: (1000 * turns) / (last.atMs - first.atMs),
    cpuMsPerTurn: (last.cpuMs - first.cpuMs) / turns,
    pssMb: pssMb(processes.pids()),
  };
}

/** Throughput under load, and then, on the same warm processes, the latency of one tree at a time. */
export async function measure(bench: Bench): Promise<Omit<Figures, "spansPerTurn">> {
  const { workload, mock, options } = bench;
  let watching = true;
  const [window] = await Promise.all([
    watchWindow(bench).finally(() => {
      watching = false;
    }),
    load(bench, { callers: workload.callers, more: () => watching }),
  ]);

  await mock.takeGapsMs();
  const endMs = performance.now() + 1000 * Math.min(options.window, ALONE_SECONDS_MAX);
  const treesMs = await load(bench, {
    callers: 1,
    more: (sent) => sent < ALONE_TREES_MIN || performance.now() < endMs,
  });
  return {
    ...window,
    treesPerSecond: window.turnsPerSecond / turnsOf(workload.task),
    turnMs: median(await mock.takeGapsMs()),
    treeMs: median(treesMs),
  };
}
