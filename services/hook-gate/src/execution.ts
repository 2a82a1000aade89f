import { create, type MessageInitShape } from "@bufbuild/protobuf";
import type { ServiceContext } from "@watchbill/platform";
import {
  addresses,
  type Call,
  Effect,
  ExecuteRequestSchema,
  isFault,
  type Outcome,
  PermitSchema,
  Purpose,
  ReceiptSchema,
  RunnerService,
  required,
} from "@watchbill/protocol";
import { confinement } from "./hooks/confine.ts";
import type { Authority } from "./policy/authority.ts";

/** A judged call. */
export interface Case {
  call: Call;
  authority: Authority;
  effect: Effect;
  traceparent: string;
}

const PERMIT_MS = 60_000;

type PermitFields = Omit<MessageInitShape<typeof PermitSchema>, "$typeName">;

/** Signs a permit for the call's workspace, and takes it to a runner. */
export async function runPermit(
  { client, keys }: ServiceContext,
  { call: { workspaceId }, authority: { workspace }, traceparent }: Case,
  fields: PermitFields,
): Promise<Outcome> {
  const permit = create(PermitSchema, {
    ...fields,
    workspace,
    workspaceId,
    expiresAtMs: Date.now() + PERMIT_MS,
  });
  const request = create(ExecuteRequestSchema, { permit: keys.sign(PermitSchema, permit), traceparent });
  // Nothing records which runner has a read.
  const target = permit.purpose === Purpose.STOP && permit.effect === Effect.READ ? "all" : "any";
  return required((await client.call(RunnerService.method.execute, request, target)).outcome, "outcome");
}

export function execute(context: ServiceContext, judged: Case, purpose: Purpose): Promise<Outcome> {
  const { call, authority, effect } = judged;
  const { tool, caller, agents, grant } = authority;
  return runPermit(context, judged, {
    callId: call.id,
    tool: call.tool,
    arguments: call.arguments,
    command: tool?.kind.case === "command" ? tool.kind.value : undefined,
    resource: tool?.resource,
    operation: tool?.operation,
    grant: grant && { network: grant.network, secrets: grant.secrets },
    bundle: caller.bundle,
    confine: confinement(agents, call.tool),
    effect: purpose === Purpose.PREVIEW ? Effect.READ : effect,
    purpose,
  });
}

/**
 * Ends a call without starting it. The refusal takes the call's receipt, so no permit that is still on its
 * way can be used. If an earlier one has been, the answer is what really happened.
 */
export async function refuse(
  context: ServiceContext,
  judged: Case,
  { outcome, stop }: { outcome: Outcome; stop: boolean },
): Promise<Outcome> {
  if (judged.effect === Effect.READ) {
    if (stop) await execute(context, judged, Purpose.STOP).catch(unlessNoRunner);
    return outcome;
  }
  const refusal = create(ReceiptSchema, { kind: { case: "outcome", value: outcome } });
  const { value } = await context.store.putFirst(
    addresses.record("receipt", judged.call.id),
    ReceiptSchema,
    refusal,
  );
  if (value.kind.case === "outcome") return value.kind.value;
  return execute(context, judged, stop ? Purpose.STOP : Purpose.COLLECT);
}

/** A command dies with its runner. */
function unlessNoRunner(error: unknown): void {
  if (!isFault(error, "UNAVAILABLE")) throw error;
}
