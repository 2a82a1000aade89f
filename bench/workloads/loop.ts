import type { Workload } from "./workload.ts";

/** Ten model turns, with a file read between each and the next. */
export const loop: Workload = {
  task: { reads: 9 },
  callers: 64,
  figures: ["turnsPerSecond", "cpuMsPerTurn", "turnMs", "treeMs", "pssMb", "spansPerTurn"],
};
