import { create } from "@bufbuild/protobuf";
import { isCancelled } from "@watchbill/journal";
import { type ServiceContext, traceIdOf } from "@watchbill/platform";
import {
  ActionState,
  actionStateName,
  type Call,
  ClearedSchema,
  Effect,
  Intent,
  type Outcome,
  Purpose,
  parentOf,
  Ruling,
  required,
  type SubmitRequest,
  type SubmitResponse,
  SubmitResponseSchema,
} from "@watchbill/protocol";
import { closeApproval, seekApproval } from "./approvals.ts";
import { type Authority, authorityOver } from "./authority.ts";
import { type Case, execute, refuse } from "./execution.ts";
import { checkCommands } from "./hooks/command.ts";
import { checkRate } from "./hooks/rate-limit.ts";
import { checkOutput } from "./hooks/validate-output.ts";
import { type Judgement, judge, MALFORMED } from "./judge.ts";
import { byDecision, byObjection, byPolicy, byWithdrawal, WITHDRAWN } from "./refusals.ts";

type Answer = SubmitResponse["answer"];

/** The only door to a tool. Every call is judged afresh, however often it has been here before. */
export async function submit(context: ServiceContext, request: SubmitRequest): Promise<SubmitResponse> {
  const call = required(request.call, "call");
  const { traceparent } = request;
  const span = context.tracer.start(`judge ${call.tool}`, {
    parent: traceparent,
    kind: "server",
    attributes: {},
  });
  const { authority, judgement } = await judgeNow(context, call);
  const { verdict, effect, rule } = judgement;
  span.end({ attributes: { "watchbill.verdict": verdict, "watchbill.rule": rule } });

  const about = {
    runId: parentOf(call.id),
    traceId: traceIdOf(traceparent),
    callId: call.id,
    tool: call.tool,
  };
  context.log[verdict === "allow" ? "debug" : "info"]({ ...about, verdict, rule }, "judged a call");

  const answer = await act(context, request, { call, authority, effect, traceparent }, judgement);
  return create(SubmitResponseSchema, { effect, answer });
}

/** A read may go by the catalog that we last heard of. An effect goes by the one that is stored. */
async function judgeNow(
  context: ServiceContext,
  call: Call,
): Promise<{ authority: Authority; judgement: Judgement }> {
  const known = await authorityOver(context, call);
  const judgement = judge(known, call);
  if (judgement.effect <= Effect.READ) return { authority: known, judgement };
  context.definitions.refresh();
  const authority = await authorityOver(context, call);
  return { authority, judgement: judge(authority, call) };
}

async function act(
  context: ServiceContext,
  { intent, decision: queued }: SubmitRequest,
  judged: Case,
  judgement: Judgement,
): Promise<Answer> {
  const { call, effect, authority } = judged;
  const { verdict, rule, child } = judgement;
  if (rule === MALFORMED) return { case: "outcome", value: byPolicy(judgement) };

  let decidedBy = "";
  const settle = async (found: Outcome): Promise<Answer> => {
    const outcome = { ...found, rule: found.rule || rule, decidedBy: found.decidedBy || decidedBy };
    return { case: "outcome", value: await afterwards(context, judged, outcome) };
  };
  const turnDown = async (outcome: Outcome, stop = false): Promise<Answer> => {
    if (effect !== Effect.READ || verdict !== "allow")
      decidedBy = (await closeApproval(context, call, Ruling.WITHDRAWN)).by;
    return settle(await refuse(context, judged, { outcome, stop }));
  };

  if (intent === Intent.WITHDRAW || (effect !== Effect.READ && (await isCancelled(context.store, call.id)))) {
    return turnDown(byWithdrawal(judgement), true);
  }
  if (verdict === "deny" || verdict === "record") return turnDown(byPolicy(judgement));
  // Before a person is asked, and again before the call runs, since what a hook looks at may have changed.
  const blocked = await checkCommands(context, judged);
  if (blocked) return turnDown(byObjection(blocked));

  if (verdict === "ask" || queued) {
    const found = await seekApproval(context, { call, judgement, queued });
    if ("pending" in found) return { case: "approval", value: found.pending };
    decidedBy = found.decision.by;
    const outcome = byDecision(judgement, found.decision, context.settings.approvals.lapseSeconds * 1000);
    if (outcome) return turnDown(outcome);
  }

  const limited = intent === Intent.RUN && (await checkRate(context.store, authority.agents, call));
  if (limited) return turnDown(byObjection(limited));
  if (intent !== Intent.RUN || child)
    return { case: "cleared", value: create(ClearedSchema, { agent: child }) };
  return settle(await execute(context, judged, Purpose.START));
}

/** A hook can keep a result from the model. It cannot undo the call, so the action's state stands. */
async function afterwards(context: ServiceContext, judged: Case, outcome: Outcome): Promise<Outcome> {
  const { state, rule } = outcome;
  if (state === ActionState.DENIED || state === ActionState.PROPOSED || rule === WITHDRAWN) return outcome;
  const { authority, call } = judged;
  const found =
    checkOutput(authority.agents, call.tool, outcome) ?? (await checkCommands(context, judged, outcome));
  if (!found) return outcome;
  const ended = state ? ` (${actionStateName(state)})` : "";
  return {
    ...outcome,
    isError: true,
    text: `The call ran${ended}, but the rule ${found.rule} withholds its result. ${found.reason}`,
  };
}
