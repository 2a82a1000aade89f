import { addSpend, describeRun, type EntryInit, owedResults, type RunState } from "@watchbill/journal";
import { excerpt } from "@watchbill/protocol";
import { notesOn } from "./notes.ts";
import type { Ending } from "./step.ts";

const NOTES_BYTES_MAX = 8 * 1024;

/** A run that was stopped short has found what the agent said, and also what its calls gave. */
function findings(run: RunState, { error }: Ending): string {
  const own = [...run.transcript.slice(run.requestAt), ...owedResults(run)];
  const madeCalls = own.some(({ blocks }) => blocks.some(({ kind }) => kind.case === "toolResult"));
  if (!error || error.code === "CANCELLED" || !madeCalls || run.started.applies) return run.text;
  const notes = excerpt(
    ["Stopped before an answer. So far:", ...new Set(notesOn(own))].join("\n"),
    NOTES_BYTES_MAX,
  );
  return [run.text, notes].filter(Boolean).join("\n\n");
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
