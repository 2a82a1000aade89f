import { awaitsPerson, type CallState, type EntryInit, type RunState } from "@watchbill/journal";
import { Effect, type Failure, failure, Intent, parentOf, StopReason } from "@watchbill/protocol";
import { budgetOf, type Reservation, reserve, type Terms } from "./budget.ts";

/** Every step may be done again after a crash. Whoever performs it recognises the call's id. */
export type Step =
  | { kind: "askModel"; reservation: Reservation }
  | { kind: "pause"; untilMs: number }
  | { kind: "submit"; call: CallState; intent: Intent }
  | { kind: "startChild"; call: CallState; cancel?: Failure }
  | { kind: "record"; entry: EntryInit }
  | { kind: "collectPatch" }
  | { kind: "finish"; error?: Failure };

/** All that the run could be doing now. With no step and none in flight, it parks. */
export function decide(run: RunState, terms: Terms, nowMs: number): Step[] {
  const steps = advance(run, terms, nowMs);
  return steps[0]?.kind === "finish" && owesPatch(run) ? [{ kind: "collectPatch" }] : steps;
}

function owesPatch({ started, patch, actions }: RunState): boolean {
  return (
    patch === undefined &&
    !parentOf(started.id) &&
    actions.some(({ state }) => state !== "denied" && state !== "proposed")
  );
}

function advance(run: RunState, terms: Terms, nowMs: number): Step[] {
  const open = run.calls.filter((call) => !call.outcome);
  if (run.halt) return open.length > 0 ? windDown(open, run.halt) : [{ kind: "finish", error: run.halt }];
  if (run.started.applies && open.length === 0) return [{ kind: "finish", error: unapplied(run) }];
  if (isAnswered(run)) return [{ kind: "finish" }];
  if (nowMs >= budgetOf(run).deadlineMs) {
    const value = failure("BUDGET_EXCEEDED", "The run passed its deadline. Raise maxSeconds.");
    return [{ kind: "record", entry: { case: "halted", value } }];
  }
  if (open.length > 0) return schedule(open);
  return run.reserved ? [] : [nextTurn(run, terms, nowMs)];
}

function unapplied({ actions: [action] }: RunState): Failure | undefined {
  if (action?.state === "attempted" || action?.state === "verified") return undefined;
  return failure("NOT_APPLIED", `The action ended ${action?.state ?? "refused"}. The run's text says why.`);
}

function isAnswered({ stop, calls, steering, turns, started }: RunState): boolean {
  return (
    stop === StopReason.COMPLETE &&
    calls.length === 0 &&
    (steering.length === 0 || turns >= started.maxIterations)
  );
}

function nextTurn(run: RunState, terms: Terms, nowMs: number): Step {
  const end = (error: Failure): Step => ({ kind: "finish", error });
  if (run.stop === StopReason.REFUSED) return end(failure("MODEL_ERROR", "The model refused to answer."));

  const reservation = reserve(run, terms);
  if ("refused" in reservation) return end(reservation.refused);
  if (run.stop === StopReason.CUT_OFF) {
    const remedy = "Ask for less at once, or raise models.maxOutputTokens.";
    return end(failure("MODEL_ERROR", `The model's reply was cut off, so none of it was run. ${remedy}`));
  }
  if (run.turns >= run.started.maxIterations) {
    return end(
      failure("MAX_ITERATIONS", `The agent had no answer after ${run.turns} turns. Raise maxIterations.`),
    );
  }
  if (run.lostCalls > 0) return { kind: "record", entry: { case: "charged", value: reservation.reserved } };
  return nowMs < run.retryAtMs
    ? { kind: "pause", untilMs: run.retryAtMs }
    : { kind: "askModel", reservation };
}

/**
 * Reads and children that stand together run together. Any other call runs alone, in its place, so a
 * check that the model put after a fix sees the fix. All are judged first, so people are asked at once.
 */
function schedule(open: CallState[]): Step[] {
  const firstEffect = open.findIndex((call) => call.effect !== Effect.READ);
  const runnable = firstEffect < 0 ? open.length : Math.max(firstEffect, 1);
  return open.flatMap((call, index): Step[] => {
    if (call.delegated) return call.sent ? [] : [{ kind: "startChild", call }];
    if (awaitsPerson(call)) return [];
    if (call.effect === Effect.UNSPECIFIED && open.length > 1)
      return [{ kind: "submit", call, intent: Intent.JUDGE }];
    return index < runnable ? [{ kind: "submit", call, intent: Intent.RUN }] : [];
  });
}

function windDown(open: CallState[], reason: Failure): Step[] {
  return open.flatMap((call): Step[] => {
    if (!call.delegated) return [{ kind: "submit", call, intent: Intent.WITHDRAW }];
    return call.sent === "cancel" ? [] : [{ kind: "startChild", call, cancel: reason }];
  });
}
