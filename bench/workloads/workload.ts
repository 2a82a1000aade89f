import type { Figures } from "../measure.ts";
import type { Task } from "../mock/task.ts";

export interface Workload {
  task: Task;
  /** How many trees are in flight under load. */
  callers: number;
  /** The rows of the report. */
  figures: (keyof Figures)[];
}
