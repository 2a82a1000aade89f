import { create } from "@bufbuild/protobuf";
import { type ServiceContext, traceIdOf } from "@watchbill/platform";
import {
  type Call,
  Effect,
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

  const passage = new Passage(context, request, { call, authority, effect, traceparent }, judgement);
  const answer = await passage.answer();
  const grounds = { ...passage.grounds, ...targetOf(authority.tool ?? { name: call.tool }) };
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
