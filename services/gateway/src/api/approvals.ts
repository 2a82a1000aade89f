import { create, fromBinary } from "@bufbuild/protobuf";
import { isCancelled, readDecision, recordDecision, sendWork } from "@watchbill/journal";
import type { ServiceContext } from "@watchbill/platform";
import {
  type Approval,
  ApprovalRequestSchema,
  ApprovalSchema,
  addresses,
  DecisionSchema,
  Fault,
  Ruling,
  required,
  type Signed,
  STEER_BYTES_MAX,
} from "@watchbill/protocol";
import { type Api, checkId, notFound } from "./contract.ts";
import { page } from "./page.ts";

function statusOf(decision: Signed): string {
  return Ruling[fromBinary(DecisionSchema, decision.payload).ruling].toLowerCase();
}

export function approvalsApi({
  store,
  keys,
  log,
}: ServiceContext): Pick<Api, "listApprovals" | "decideApproval"> {
  /** A request stays stored until the gate next sees its call, which may be well after it is settled. */
  async function currentStatus(id: string, approval: Approval | undefined): Promise<string | undefined> {
    const [decision, cancelled] = await Promise.all([readDecision(store, id), isCancelled(store, id)]);
    if (decision) return statusOf(decision);
    if (!approval) return undefined;
    if (cancelled) return "withdrawn";
    return Date.parse(approval.expiresAt) > Date.now() ? "pending" : "expired";
  }

  return {
    async listApprovals(request) {
      const { items, nextPageToken } = await page(
        request,
        (after) => store.oldestFirst(addresses.approval("*"), ApprovalRequestSchema, after),
        async ({ approval }) =>
          approval && (await currentStatus(approval.id, approval)) === "pending" ? approval : undefined,
      );
      return { approvals: items, nextPageToken };
    },

    async decideApproval({ id, approve, reason }, caller) {
      if (Buffer.byteLength(reason) > STEER_BYTES_MAX) {
        throw new Fault("INVALID_REQUEST", `reason: use at most ${STEER_BYTES_MAX} bytes.`);
      }
      const request = (await store.last(addresses.approval(checkId("approval", id)), ApprovalRequestSchema))
        ?.value;
      let status = await currentStatus(id, request?.approval);
      if (!status) throw notFound("approval", id);

      if (request && status === "pending") {
        const ruling = approve ? Ruling.APPROVED : Ruling.DENIED;
        const made = { callDigest: request.callDigest, ruling, reason, by: caller.name, atMs: Date.now() };
        const decision = keys.sign(DecisionSchema, create(DecisionSchema, made));
        const { runId } = required(request.approval, "approval");
        // Queued first: if we die before recording it, the gate records it, and the run is woken either way.
        const kind = { case: "decided" as const, value: { callId: id, decision } };
        await sendWork(store, "work", { runId, input: { id: `decided:${id}`, kind } });
        status = statusOf(await recordDecision(store, id, decision));
        log.info({ runId, callId: id, by: caller.name, status }, "approval decided");
      }
      if (status !== (approve ? "approved" : "denied")) {
        throw new Fault("CONFLICT", `The request is already ${status}, and that stands.`);
      }
      return { approval: { ...(request?.approval ?? create(ApprovalSchema, { id })), status } };
    },
  };
}
