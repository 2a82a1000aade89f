import { create } from "@bufbuild/protobuf";
import { ActionState, type Decision, Effect, type Outcome, OutcomeSchema, Ruling } from "@watchbill/protocol";
import type { Objection } from "./hooks/objection.ts";
import { type Judgement, MALFORMED } from "./policy/judge.ts";

// What the model is told when its call does not run.

export const WITHDRAWN = "withdrawn";

function denial(rule: string, text: string): Outcome {
  return create(OutcomeSchema, { state: ActionState.DENIED, isError: true, rule, text });
}

export function byObjection({ rule, reason }: Objection): Outcome {
  return denial(rule, `Denied by the rule ${rule}. ${reason}`);
}

export function byPolicy({ verdict, rule, reason }: Judgement): Outcome {
  if (rule === MALFORMED) return create(OutcomeSchema, { isError: true, text: reason });
  if (verdict !== "record") return byObjection({ rule, reason });
  const text = `Not run, but recorded as a proposal under the rule ${rule}. ${reason}`;
  return create(OutcomeSchema, { state: ActionState.PROPOSED, rule, text });
}

export function byWithdrawal({ effect }: Judgement): Outcome {
  const outcome = denial(WITHDRAWN, "Not run: the run was stopped.");
  return effect > Effect.READ ? outcome : { ...outcome, state: ActionState.UNSPECIFIED };
}

/** Nothing, if the decision lets the call run now. */
export function byDecision({ rule }: Judgement, decision: Decision, lapseMs: number): Outcome | undefined {
  const { ruling, reason, atMs } = decision;
  const by = decision.by.map(({ name }) => name).join(", ");
  switch (ruling) {
    case Ruling.APPROVED:
      if (Date.now() - atMs <= lapseMs) return undefined;
      return denial(
        "lapsed",
        "Not run: its approval went unused for too long. Ask again if it is still needed.",
      );
    case Ruling.EXPIRED:
      return denial("expired", "Denied: the request for approval expired before anybody decided.");
    case Ruling.DENIED:
      return denial(rule, `Denied by ${by}${reason ? `: ${reason}` : "."}`);
    default:
      return denial(WITHDRAWN, `Not run: the request for approval was withdrawn.${reason && ` ${reason}`}`);
  }
}
