import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { readDecision, recordDecision } from "@watchbill/journal";
import { digestOf, type ServiceContext } from "@watchbill/platform";
import {
  type Approval,
  ApprovalRequestSchema,
  addresses,
  type Call,
  CallSchema,
  type Decision,
  DecisionSchema,
  effectName,
  Fault,
  parentOf,
  parseArguments,
  Ruling,
  required,
  type Signed,
  splitName,
} from "@watchbill/protocol";
import type { Judgement } from "./judge.ts";

function callDigest(call: Call): string {
  return digestOf(toBinary(CallSchema, call));
}

/** Only the gateway can speak for a person. The gate itself can close a request, but never approve one. */
function openDecision({ keys }: ServiceContext, call: Call, signed: Signed): Decision {
  const { ruling } = fromBinary(DecisionSchema, signed.payload);
  const byGate = ruling === Ruling.EXPIRED || ruling === Ruling.WITHDRAWN;
  const decision = keys.open(byGate ? "hook-gate" : "gateway", DecisionSchema, signed);
  if (decision.callDigest !== callDigest(call))
    throw new Fault("FORBIDDEN", "A decision was for another call.");
  return decision;
}

/** Records a decision unless there is one, takes the request off the list, and gives the one that stands. */
async function conclude(context: ServiceContext, call: Call, offered: Signed): Promise<Decision> {
  openDecision(context, call, offered);
  const standing = await recordDecision(context.store, call.id, offered);
  await context.store.remove(addresses.approval(call.id));
  return openDecision(context, call, standing);
}

export function closeApproval(
  context: ServiceContext,
  call: Call,
  ruling: Ruling.EXPIRED | Ruling.WITHDRAWN,
): Promise<Decision> {
  const decision = create(DecisionSchema, { callDigest: callDigest(call), ruling, atMs: Date.now() });
  return conclude(context, call, context.keys.sign(DecisionSchema, decision));
}

/** Gives the decision on a call, or else its request, which is stored before anybody hears of it. */
export async function seekApproval(
  context: ServiceContext,
  { call, judgement, queued }: { call: Call; judgement: Judgement; queued?: Signed },
): Promise<{ decision: Decision } | { pending: Approval }> {
  if (queued) return { decision: await conclude(context, call, queued) };

  const { store, settings } = context;
  const request = create(ApprovalRequestSchema, {
    callDigest: callDigest(call),
    approval: {
      id: call.id,
      runId: parentOf(call.id),
      agentId: splitName(call.lineage.at(-1) ?? "").id,
      tool: call.tool,
      arguments: parseArguments(call.arguments).values,
      effect: effectName(judgement.effect),
      rule: judgement.rule,
      reason: judgement.reason,
      lineage: call.lineage,
      expiresAt: new Date(Date.now() + settings.approvals.expireSeconds * 1000).toISOString(),
      status: "pending",
    },
  });
  const { value } = await store.putFirst(addresses.approval(call.id), ApprovalRequestSchema, request);
  const pending = required(value.approval, "approval");

  // Looked for after the request is stored, so that a withdrawal at the same moment cannot leave it listed.
  const decided = await readDecision(store, call.id);
  if (decided) return { decision: await conclude(context, call, decided) };
  if (Date.parse(pending.expiresAt) > Date.now()) return { pending };
  return { decision: await closeApproval(context, call, Ruling.EXPIRED) };
}
