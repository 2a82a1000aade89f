import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { readDecision, recordDecision } from "@watchbill/journal";
import { digestOf, type ServiceContext, type Settings } from "@watchbill/platform";
import {
  type Approval,
  type ApprovalRequest,
  ApprovalRequestSchema,
  type Approvers,
  ApproversSchema,
  addresses,
  asksForAnybody,
  type Call,
  CallSchema,
  type Decision,
  DecisionSchema,
  effectName,
  excerpt,
  Fault,
  type Outcome,
  parentOf,
  parseArguments,
  Ruling,
  required,
  type Signed,
  splitName,
} from "@watchbill/protocol";
import type { Case } from "./execution.ts";
import { targetOf } from "./policy/findings.ts";
import type { Judgement } from "./policy/judge.ts";

function callDigest(call: Call): string {
  return digestOf(toBinary(CallSchema, call));
}

/**
 * Only the gateway can speak for a person. The gate itself can close a request, but never approve one.
 * Either may withdraw one, and the gateway says for whom.
 */
function openDecision({ keys }: ServiceContext, call: Call, signed: Signed): Decision {
  const { ruling, by } = fromBinary(DecisionSchema, signed.payload);
  const byGate = ruling === Ruling.EXPIRED || (ruling === Ruling.WITHDRAWN && by.length === 0);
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

type Found = { decision: Decision } | { pending: Approval };

/** The deployment's demand holds for every approval, and each rule that asks can add one. */
export function demandsOf({ approvals }: Settings, { findings }: Judgement): Approvers[] {
  const always = create(ApproversSchema, approvals.approvers);
  const added = findings.flatMap(({ approvers }) => approvers ?? []);
  // "Any one approver" adds nothing to another demand, and would let anybody answer.
  return added.length > 0 && asksForAnybody(always) ? added : [always, ...added];
}

async function standing(context: ServiceContext, call: Call, request: ApprovalRequest): Promise<Found> {
  // Looked for after the request is stored, so that a withdrawal at the same moment cannot leave it listed.
  const decided = await readDecision(context.store, call.id);
  if (decided) return { decision: await conclude(context, call, decided) };
  const pending = required(request.approval, "approval");
  if (Date.parse(pending.expiresAt) > Date.now()) return { pending };
  return { decision: await closeApproval(context, call, Ruling.EXPIRED) };
}

/** The decision on a call or its open request, if it has either. */
export async function findApproval(
  context: ServiceContext,
  call: Call,
  queued?: Signed,
): Promise<Found | undefined> {
  const decided = queued ?? (await readDecision(context.store, call.id));
  if (decided) return { decision: await conclude(context, call, decided) };
  const stored = await context.store.last(addresses.approval(call.id), ApprovalRequestSchema);
  return stored && standing(context, call, stored.value);
}

function commandOf({ authority: { tool } }: Case): string | undefined {
  if (tool?.kind.case !== "command" || tool.shellArgument) return undefined;
  const { script, parameters } = tool.kind.value;
  return excerpt([...parameters.map(({ name, variable }) => `# $${variable} is ${name}`), script].join("\n"));
}

/** Stores a request, before anybody hears of it. */
export async function requestApproval(
  context: ServiceContext,
  judged: Case,
  { judgement, reason, shown }: { judgement: Judgement; reason: string; shown?: Outcome },
): Promise<Found> {
  const { store, settings } = context;
  const { call } = judged;
  const command = commandOf(judged);
  const request = create(ApprovalRequestSchema, {
    callDigest: callDigest(call),
    basis: shown?.basis,
    approval: {
      id: call.id,
      runId: parentOf(call.id),
      agentId: splitName(call.lineage.at(-1) ?? "").id,
      tool: call.tool,
      arguments: parseArguments(call.arguments).values,
      command,
      resource: targetOf(judged.authority.tool ?? { name: call.tool }).resource,
      diff: shown?.isError === false && !command ? shown.text : undefined,
      effect: effectName(judgement.effect),
      rule: judgement.rule,
      reason: judgement.reason,
      agentReason: reason,
      lineage: call.lineage,
      requester: call.requester,
      needs: demandsOf(settings, judgement),
      expiresAt: new Date(Date.now() + settings.approvals.expireSeconds * 1000).toISOString(),
      status: "pending",
    },
  });
  return standing(
    context,
    call,
    (await store.putFirst(addresses.approval(call.id), ApprovalRequestSchema, request)).value,
  );
}
