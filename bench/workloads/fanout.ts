import type { Workload } from "./workload.ts";

/** One turn that invokes eight children of three turns each, and one that concludes: 26 in all. */
export const fanout: Workload = {
  task: { children: 8, each: { reads: 2 } },
  callers: 8,
  figures: ["treesPerSecond", "cpuMsPerTurn", "treeMs", "pssMb", "spansPerTurn"],
};
