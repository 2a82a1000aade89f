import { sendWork } from "@watchbill/journal";
import type { Scene } from "../context.ts";
import { budgetOf } from "../core/budget.ts";

/** Keeps a timer from spinning when another clock is ahead of ours. */
const TIMER_MS_MIN = 250;

/** Wakes the run by its deadline at the latest. Set before a wait is journaled, so that no run waits without one. */
export function setTimer({ context, run }: Scene, atMs: number, callId = ""): Promise<void> {
  const dueMs = Math.max(Math.min(atMs, budgetOf(run).deadlineMs), Date.now() + TIMER_MS_MIN);
  const input = { id: `due:${callId}:${dueMs}`, kind: { case: "due" as const, value: callId } };
  return sendWork(context.store, "timers", { runId: run.started.id, input, dueMs });
}
