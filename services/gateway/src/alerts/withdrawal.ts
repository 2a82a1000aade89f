import { create } from "@bufbuild/protobuf";
import { recordDecision, sendWork } from "@watchbill/journal";
import type { ServiceContext } from "@watchbill/platform";
import { type Approval, ApprovalRequestSchema, addresses, DecisionSchema, Ruling } from "@watchbill/protocol";

/** Closes a request because its alerts are resolved. A decision that was made first stands. */
export async function withdraw(
  { store, keys }: ServiceContext,
  { id, runId }: Approval,
  name: string,
): Promise<void> {
  const request = await store.last(addresses.approval(id), ApprovalRequestSchema);
  if (!request) return;
  const made = create(DecisionSchema, {
    callDigest: request.value.callDigest,
    ruling: Ruling.WITHDRAWN,
    by: [{ name }],
    reason: "The alerts are resolved, so do not ask again.",
    atMs: Date.now(),
  });
  const decision = keys.sign(DecisionSchema, made);
  // Queued first, like any decision, so that the run is woken even if we die here.
  const kind = { case: "decided" as const, value: { callId: id, decision } };
  await sendWork(store, "work", { runId, input: { id: `decided:${id}`, kind } });
  await recordDecision(store, id, decision);
}
