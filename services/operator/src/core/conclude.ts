import { addSpend, describeRun, type EntryInit, type RunState } from "@watchbill/journal";
import type { Failure } from "@watchbill/protocol";

/** The final entry. A run that ends badly keeps its findings so far. */
export function conclude(run: RunState, error: Failure | undefined, nowMs: number): EntryInit {
  const status = error ? (error.code === "CANCELLED" ? "cancelled" : "failed") : "completed";
  const result = { ...describeRun(run, status), error, finishedAt: new Date(nowMs).toISOString() };
  // A model call that is being abandoned may be billed all the same.
  return {
    case: "finished",
    value: { run: result, spent: addSpend(run.spent, run.reserved), tool: run.started.tool },
  };
}
