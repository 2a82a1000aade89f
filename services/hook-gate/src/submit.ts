import { create } from "@bufbuild/protobuf";
import { isCancelled } from "@watchbill/journal";
import { type ServiceContext, traceIdOf } from "@watchbill/platform";
import {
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
import { type Judgement, judge, MALFORMED } from "./judge.ts";
import { byDecision, byPolicy, byWithdrawal } from "./refusals.ts";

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
  const { call, effect } = judged;
  const { verdict, rule, child } = judgement;
  const settled = (value: Outcome, decidedBy = ""): Answer => ({
    case: "outcome",
    value: { ...value, rule: value.rule || rule, decidedBy: value.decidedBy || decidedBy },
  });
  if (rule === MALFORMED) return settled(byPolicy(judgement));

  const stop =
    intent === Intent.WITHDRAW || (effect !== Effect.READ && (await isCancelled(context.store, call.id)));
  if (stop || verdict === "deny" || verdict === "record") {
    const { by } = await closeApproval(context, call, Ruling.WITHDRAWN);
    const outcome = stop ? byWithdrawal(judgement) : byPolicy(judgement);
    return settled(await refuse(context, judged, { outcome, stop }), by);
  }

  let approver = "";
  if (verdict === "ask" || queued) {
    const found = await seekApproval(context, { call, judgement, queued });
    if ("pending" in found) return { case: "approval", value: found.pending };
    approver = found.decision.by;
    const outcome = byDecision(judgement, found.decision, context.settings.approvals.lapseSeconds * 1000);
    if (outcome) return settled(await refuse(context, judged, { outcome, stop: false }), approver);
  }

  if (intent !== Intent.RUN || child)
    return { case: "cleared", value: create(ClearedSchema, { agent: child }) };
  return settled(await execute(context, judged, Purpose.START), approver);
}
