// What Linux knows about processes. Any of them may end while it is being read, and then counts as nothing.
import { readdirSync, readFileSync } from "node:fs";

/** USER_HZ is 100 on every architecture that Node runs on. */
const MS_PER_TICK = 10;

function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch (error) {
    if (["ENOENT", "ESRCH"].includes(Object(error).code)) return "";
    throw error;
  }
}

/** Fields `first` to `last` of stat, numbered as in proc(5). The name before them may hold spaces. */
function stat(pid: number, first: number, last = first): number[] {
  const text = read(pid, "stat");
  return text
    .slice(text.lastIndexOf(")") + 2)
    .split(" ")
    .slice(first - 3, last - 2)
    .map(Number);
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function withDescendants(roots: number[]): number[] {
  const all = readdirSync("/proc").map(Number).filter(Number.isInteger);
  const parents = new Map(all.map((pid) => [pid, stat(pid, 4)[0]]));
  const family = (pid: number): number[] => [
    pid,
    ...all.filter((other) => parents.get(other) === pid).flatMap(family),
  ];
  return roots.flatMap(family);
}

/** User and system time, with that of the children that have ended. */
export function cpuMs(pids: number[]): number {
  return MS_PER_TICK * sum(pids.flatMap((pid) => stat(pid, 14, 17)));
}

export function pssMb(pids: number[]): number {
  return sum(pids.map((pid) => Number(/^Pss:\s+(\d+)/m.exec(read(pid, "smaps_rollup"))?.[1] ?? 0))) / 1024;
}
