import { create } from "@bufbuild/protobuf";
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
import type { Authority } from "./authority.ts";

/** A judged call. */
export interface Case {
  call: Call;
  authority: Authority;
  effect: Effect;
  traceparent: string;
}

const PERMIT_MS = 60_000;

export async function execute(
  { client, keys }: ServiceContext,
  { call, authority: { tool, workspace }, effect, traceparent }: Case,
  purpose: Purpose,
): Promise<Outcome> {
  const permit = create(PermitSchema, {
    callId: call.id,
    tool: call.tool,
    arguments: call.arguments,
    command: tool?.kind.case === "command" ? tool.kind.value : undefined,
    expiresAtMs: Date.now() + PERMIT_MS,
    effect,
    workspace,
    workspaceId: call.workspaceId,
    purpose,
  });
  const request = create(ExecuteRequestSchema, { permit: keys.sign(PermitSchema, permit), traceparent });
  // Nothing records which runner has a read.
  const target = purpose === Purpose.STOP && effect === Effect.READ ? "all" : "any";
  return required((await client.call(RunnerService.method.execute, request, target)).outcome, "outcome");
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
