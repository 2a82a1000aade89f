import { create } from "@bufbuild/protobuf";
import { isCancelled } from "@watchbill/journal";
import type { ServiceContext } from "@watchbill/platform";
import {
  ActionState,
  actionStateName,
  ClearedSchema,
  type Decision,
  describeDemand,
  Effect,
  type Grounds,
  Intent,
  isSatisfied,
  type Outcome,
  Purpose,
  Ruling,
  type SubmitRequest,
  type SubmitResponse,
} from "@watchbill/protocol";
import { closeApproval, demandsOf, findApproval, requestApproval } from "./approvals.ts";
import { type Case, execute, refuse } from "./execution.ts";
import { checkFreeze } from "./freeze.ts";
import { checkCommands } from "./hooks/command.ts";
import { checkRate } from "./hooks/rate-limit.ts";
import { checkOutput } from "./hooks/validate-output.ts";
import { type Judgement, MALFORMED } from "./policy/judge.ts";
import { preview } from "./preview.ts";
import { byDecision, byObjection, byPolicy, byWithdrawal, WITHDRAWN } from "./refusals.ts";

type Answer = SubmitResponse["answer"];

/** One judged call's way through the checks that need I/O. If any of them fails, the call does not run. */
export class Passage {
  /** Why the call was or was not let through, for the journal. */
  readonly grounds: Pick<Grounds, "verdict" | "rule" | "reason" | "decidedBy">;
  /** When the call went on to a runner, if it did. */
  clearedMs?: number;
  readonly #context: ServiceContext;
  readonly #request: SubmitRequest;
  readonly #case: Case;
  readonly #judgement: Judgement;

  constructor(context: ServiceContext, request: SubmitRequest, judged: Case, judgement: Judgement) {
    this.#context = context;
    this.#request = request;
    this.#case = judged;
    this.#judgement = judgement;
    const { verdict, rule, reason } = judgement;
    this.grounds = { verdict, rule, reason: verdict === "allow" ? "" : reason, decidedBy: [] };
  }

  async answer(): Promise<Answer> {
    const [context, judged, judgement] = [this.#context, this.#case, this.#judgement];
    const { intent, asked, decision: queued } = this.#request;
    const { call, effect, authority } = judged;
    const { verdict, rule, child } = judgement;
    if (rule === MALFORMED) return { case: "outcome", value: byPolicy(judgement) };

    const isEffect = effect !== Effect.READ;
    if (intent === Intent.WITHDRAW || (isEffect && (await isCancelled(context.store, call.id)))) {
      return this.#turnDown(byWithdrawal(judgement), true);
    }
    if (verdict === "deny" || verdict === "record") return this.#turnDown(byPolicy(judgement));
    // Before a person is asked, and again before the call runs, since what these look at may have changed.
    const blocked =
      (await checkCommands(context, judged)) ?? (isEffect && (await checkFreeze(context, call)));
    if (blocked) return this.#turnDown(byObjection(blocked));

    const held = verdict === "ask" || asked || queued ? await this.#ask() : undefined;
    if (held) return held;
    const limited = intent === Intent.RUN && (await checkRate(context.store, authority.agents, call));
    if (limited) return this.#turnDown(byObjection(limited));

    this.grounds.verdict = "allow";
    // Children and questions are the operator's to carry out.
    if (intent !== Intent.RUN || child || authority.tool?.kind.case === "askUser")
      return { case: "cleared", value: create(ClearedSchema, { agent: child }) };
    this.clearedMs = Date.now();
    return this.#settle(await execute(context, judged, Purpose.START));
  }

  /** Gives nothing if an approval lets the call go on. */
  async #ask(): Promise<Answer | undefined> {
    const [context, judged] = [this.#context, this.#case];
    const { decision: queued, intent, reason } = this.#request;
    let found = await findApproval(context, judged.call, queued);
    if (!found) {
      const shown = await preview(context, judged);
      // Earlier calls of the turn may yet put it right. If there are none, nobody need be asked.
      if (shown?.isError && intent === Intent.RUN)
        return this.#turnDown(byObjection({ rule: "precondition", reason: shown.text }));
      found = await requestApproval(context, judged, { judgement: this.#judgement, reason, shown });
    }
    if ("pending" in found) return { case: "approval", value: found.pending };

    const { decision } = found;
    this.grounds.decidedBy = decision.by.map(({ name }) => name);
    this.grounds.reason = decision.reason;
    const lapseMs = context.settings.approvals.lapseSeconds * 1000;
    const refusal = byDecision(this.#judgement, decision, lapseMs) ?? (await this.#outdated(decision));
    return refusal && this.#turnDown(refusal);
  }

  /** An approval is for the policy and the file that its approvers saw. */
  async #outdated({ by, basis }: Decision): Promise<Outcome | undefined> {
    const demands = demandsOf(this.#context.settings, this.#judgement);
    if (!isSatisfied(demands, by, this.#case.call.requester)) {
      const reason = `It now needs ${demands.map(describeDemand).join(", and ")}. Ask again.`;
      return byObjection({ rule: this.#judgement.rule, reason });
    }
    if (!basis || this.#request.intent !== Intent.RUN) return undefined;
    if ((await preview(this.#context, this.#case))?.basis === basis) return undefined;
    return byObjection({
      rule: "precondition",
      reason: "What it acts on has changed since the approver saw it. Look at it again.",
    });
  }

  async #turnDown(refusal: Outcome, stop = false): Promise<Answer> {
    const { call, effect } = this.#case;
    if (effect !== Effect.READ || this.#judgement.verdict !== "allow") {
      const { by } = await closeApproval(this.#context, call, Ruling.WITHDRAWN);
      this.grounds.decidedBy = by.map(({ name }) => name);
    }
    const outcome = await refuse(this.#context, this.#case, { outcome: refusal, stop });
    // An earlier attempt may have run the call all the same.
    if (hasRun(outcome)) this.grounds.verdict = "allow";
    else {
      const verdict = outcome.state === ActionState.PROPOSED ? "record" : "deny";
      Object.assign(this.grounds, { verdict, rule: outcome.rule || refusal.rule, reason: outcome.text });
    }
    return this.#settle(outcome);
  }

  /** A hook can keep a result from the model. It cannot undo the call, so the action's state stands. */
  async #settle(found: Outcome): Promise<Answer> {
    const { authority, call } = this.#case;
    const outcome = {
      ...found,
      rule: found.rule || this.#judgement.rule,
      decidedBy: this.grounds.decidedBy.join(", "),
    };
    const objection =
      hasRun(outcome) &&
      (checkOutput(authority.agents, call.tool, outcome) ??
        (await checkCommands(this.#context, this.#case, outcome)));
    if (!objection) return { case: "outcome", value: outcome };
    const ended = outcome.state ? ` (${actionStateName(outcome.state)})` : "";
    const text = `The call ran${ended}, but the rule ${objection.rule} withholds its result. ${objection.reason}`;
    this.grounds.reason = text;
    return { case: "outcome", value: { ...outcome, isError: true, text } };
  }
}

function hasRun({ state, rule }: Outcome): boolean {
  return state !== ActionState.DENIED && state !== ActionState.PROPOSED && rule !== WITHDRAWN;
}
