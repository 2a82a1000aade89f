import { create } from "@bufbuild/protobuf";
import { readDecision, readStarted, recordDecision, sendWork } from "@watchbill/journal";
import type { ServiceContext } from "@watchbill/platform";
import {
  type Approval,
  ApprovalRequestSchema,
  addresses,
  DecisionSchema,
  Ruling,
  rootOf,
} from "@watchbill/protocol";
import type { Row } from "./roll.ts";
import { sourceIdentity } from "./senders.ts";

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

/**
 * Gives the chore for runs that inherit an incident's origin, such as follow-ups. One that began after the
 * resolution was asked for by somebody who could know of it, and is left alone.
 */
export function withdrawer(context: ServiceContext): (rows: Row[]) => Promise<void> {
  const { store } = context;
  const watched = new Map<string, { approval: Approval; incident: string; atMs: number }>();
  let readTo = 0;

  async function catchUp(): Promise<void> {
    for await (const { seq, value } of store.oldestFirst(
      addresses.approval("*"),
      ApprovalRequestSchema,
      readTo,
    )) {
      const { approval } = value;
      const root = approval && (await readStarted(context, rootOf(approval.runId)));
      const incident = root?.origin?.incident;
      if (approval && incident) watched.set(approval.id, { approval, incident, atMs: root.atMs });
      readTo = seq;
    }
  }

  return async (rows) => {
    if (rows.length > 0) await catchUp();
    const resolved = rows.filter(({ state }) => state === "resolved");
    for (const [id, { approval, incident, atMs }] of watched) {
      const row = resolved.find((one) => one.id === incident || one.earlier.includes(incident));
      if (row && atMs <= row.closedMs && !(await readDecision(store, id)))
        await withdraw(context, approval, sourceIdentity(row.source).name);
      if (row || Date.parse(approval.expiresAt) < Date.now()) watched.delete(id);
    }
  };
}
