import { addSpend, describeRun, type EntryInit, owedResults, type RunState } from "@watchbill/journal";
import { excerpt } from "@watchbill/protocol";
import { notesOn } from "./notes.ts";
import type { Ending } from "./step.ts";

const LIMITS = ["MAX_ITERATIONS", "BUDGET_EXCEEDED", "NO_PROGRESS"];

/** An agent that was stopped before it said anything has still found what its calls gave. */
function findings(run: RunState, { error }: Ending): string {
  if (run.text || !LIMITS.includes(error?.code ?? "")) return run.text;
  const notes = new Set(notesOn([...run.transcript, ...owedResults(run)]));
  return notes.size > 0 ? excerpt(["Stopped before an answer. So far:", ...notes].join("\n")) : "";
}

/** The final entry. A run that ends badly keeps its findings so far. */
export function conclude(run: RunState, ending: Ending, nowMs: number): EntryInit {
  const { error, answer } = ending;
  const status = error ? (error.code === "CANCELLED" ? "cancelled" : "failed") : "completed";
  const result = {
    ...describeRun(run, status),
    text: answer?.text || findings(run, ending),
    output: answer?.output,
    plan: run.plan.map((step) =>
      step.status === "in_progress" ? { ...step, status: error ? "failed" : "completed" } : step,
    ),
    error,
    finishedAt: new Date(nowMs).toISOString(),
  };
  // A model call that is being abandoned may be billed all the same.
  return {
    case: "finished",
    value: { run: result, spent: addSpend(run.spent, run.reserved), tool: run.started.tool },
  };
}
