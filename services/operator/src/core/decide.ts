import { lastTurn, type RunState } from "@watchbill/journal";
import { type Failure, failure, parentOf, StopReason } from "@watchbill/protocol";
import { offerIn } from "./answer.ts";
import { budgetOf } from "./budget.ts";
import { nextTurn } from "./next-turn.ts";
import { schedule, windDown } from "./schedule.ts";
import type { Step } from "./step.ts";
import type { Terms } from "./terms.ts";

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
  if (run.halt)
    return open.length > 0 ? windDown(open, run.halt, terms) : [{ kind: "finish", error: run.halt }];
  if (run.started.applies && open.length === 0) return [{ kind: "finish", error: unapplied(run) }];

  const turn = open.length === 0 ? lastTurn(run) : undefined;
  const offer = turn && offerIn(turn, terms);
  // With no code to say otherwise, an answer that is accepted ends the run, unless steering can be given a turn.
  const answer = terms.agent.code ? run.answer : offer && "answer" in offer ? offer.answer : undefined;
  if (answer && (run.answer || !canHearSteering(run, terms, nowMs))) return [{ kind: "finish", answer }];

  if (nowMs >= budgetOf(run).deadlineMs) {
    const value = failure("BUDGET_EXCEEDED", "The run passed its deadline. Raise maxSeconds.");
    return [{ kind: "record", entry: { case: "halted", value } }];
  }
  if (open.length > 0) return schedule(run, open, terms);
  if (run.reserved) return [];
  if (terms.agent.code && awaitsCode(run)) return [{ kind: "consult" }];
  if (run.modelFailure) return [{ kind: "finish", error: run.modelFailure }];
  return [nextTurn(run, terms, { flaw: offer && "flaw" in offer ? offer.flaw : undefined, nowMs })];
}

function canHearSteering(run: RunState, terms: Terms, nowMs: number): boolean {
  return (
    run.steering.length > 0 &&
    nowMs < budgetOf(run).deadlineMs &&
    nextTurn(run, terms, { nowMs }).kind !== "finish"
  );
}

function awaitsCode({ code, stop }: RunState): boolean {
  return !code.asking && stop !== StopReason.CUT_OFF && stop !== StopReason.REFUSED;
}

function unapplied({ actions: [action] }: RunState): Failure | undefined {
  if (action?.state === "attempted" || action?.state === "verified") return undefined;
  return failure("NOT_APPLIED", `The action ended ${action?.state ?? "refused"}. The run's text says why.`);
}
