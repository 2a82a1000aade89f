import { awaitsPerson, type CallState, type RunState, turnCalls } from "@watchbill/journal";
import { Effect, type Failure, Intent } from "@watchbill/protocol";
import { inFinalCall } from "./answer.ts";
import { type Step, settle } from "./step.ts";
import { kindOf, type Terms } from "./terms.ts";

function endWait(run: RunState, call: CallState): Step[] {
  if (call.response) return [settle(call, { text: call.response.text, decidedBy: call.response.by })];
  if (run.steering.length > 0 && !call.aside)
    return [settle(call, { text: "The user wrote to you instead. Their message follows." })];
  const text = "Nobody answered in time. Go on with what you know, and say what you assumed.";
  return call.due ? [settle(call, { text, isError: true })] : [];
}

function judgeFinal(run: RunState, call: CallState, terms: Terms): Step {
  const offer = inFinalCall(call, turnCalls(run).length, terms);
  return settle(call, "flaw" in offer ? { text: offer.flaw, isError: true } : { text: "Accepted." });
}

/**
 * Reads and children that stand together run together. Any other call runs alone, in its place, so a
 * check that the model put after a fix sees the fix. All are judged first, so people are asked at once.
 */
export function schedule(run: RunState, open: CallState[], terms: Terms): Step[] {
  const firstEffect = open.findIndex((call) => call.effect !== Effect.READ);
  const runnable = firstEffect < 0 ? open.length : Math.max(firstEffect, 1);
  return open.flatMap((call, index): Step[] => {
    if (call.delegated) return call.sent ? [] : [{ kind: "startChild", call }];
    if (call.question) return endWait(run, call);
    if (kindOf(terms.agent, call.use.name) === "final") return [judgeFinal(run, call, terms)];
    if (awaitsPerson(call)) return [];
    if (call.effect === Effect.UNSPECIFIED && open.length > 1)
      return [{ kind: "submit", call, intent: Intent.JUDGE }];
    return index < runnable ? [{ kind: "submit", call, intent: Intent.RUN }] : [];
  });
}

export function windDown(open: CallState[], reason: Failure, { agent }: Terms): Step[] {
  return open.flatMap((call): Step[] => {
    if (call.question || kindOf(agent, call.use.name) === "final")
      return [settle(call, { text: "The run ended first.", isError: true })];
    if (!call.delegated) return [{ kind: "submit", call, intent: Intent.WITHDRAW }];
    return call.sent === "cancel" ? [] : [{ kind: "startChild", call, cancel: reason }];
  });
}
