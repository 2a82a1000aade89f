import { create } from "@bufbuild/protobuf";
import { type ServiceContext, traceIdOf } from "@watchbill/platform";
import {
  type Call,
  Effect,
  effectName,
  parentOf,
  required,
  type SubmitRequest,
  type SubmitResponse,
  SubmitResponseSchema,
} from "@watchbill/protocol";
import { Passage } from "./passage.ts";
import { type Authority, authorityOver } from "./policy/authority.ts";
import { targetOf } from "./policy/findings.ts";
import { type Judgement, judge } from "./policy/judge.ts";

/** The only door to a tool. Every call is judged afresh, however often it has been here before. */
export async function submit(context: ServiceContext, request: SubmitRequest): Promise<SubmitResponse> {
  const call = required(request.call, "call");
  const { traceparent } = request;
  const startMs = Date.now();
  const { authority, judgement } = await judgeNow(context, call);
  const { verdict, effect, rule } = judgement;

  const about = {
    runId: parentOf(call.id),
    traceId: traceIdOf(traceparent),
    callId: call.id,
    tool: call.tool,
  };
  context.log[verdict === "allow" ? "debug" : "info"]({ ...about, verdict, rule }, "judged a call");

  const passage = new Passage(context, request, { call, authority, effect, traceparent }, judgement);
  const answer = await passage.answer();
  const grounds = { ...passage.grounds, ...targetOf(authority.tool ?? { name: call.tool }) };
  context.tracer.record({
    name: `judge ${authority.tool?.name ?? "unknown"}`,
    parent: traceparent,
    kind: "server",
    startMs,
    endMs: passage.clearedMs ?? Date.now(),
    attributes: {
      "gen_ai.tool.call.id": call.id,
      "watchbill.verdict": answer.case === "approval" ? "ask" : grounds.verdict,
      "watchbill.rule": grounds.rule,
      "watchbill.effect": effect ? effectName(effect) : undefined,
      "watchbill.decided_by": grounds.decidedBy.join(", ") || undefined,
    },
  });
  return create(SubmitResponseSchema, { effect, answer, grounds });
}

/** A read may go by the catalog that we last heard of. An effect goes by the one that is stored. */
async function judgeNow(
  context: ServiceContext,
  call: Call,
): Promise<{ authority: Authority; judgement: Judgement }> {
  const known = await authorityOver(context, call);
  const judgement = judge(known, call, Date.now());
  if (judgement.effect <= Effect.READ) return { authority: known, judgement };
  context.definitions.refresh();
  const authority = await authorityOver(context, call);
  return { authority, judgement: judge(authority, call, Date.now()) };
}
