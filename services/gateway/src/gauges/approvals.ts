import { isCancelled, readDecision } from "@watchbill/journal";
import type { Gauge, ServiceContext } from "@watchbill/platform";
import { ApprovalRequestSchema, addresses } from "@watchbill/protocol";

/** A settled request stays stored until the gate next sees its call. Only the oldest are checked for that. */
const CHECKED_MAX = 50;

export async function approvalGauges({ bus, store }: ServiceContext): Promise<Gauge[]> {
  const all = addresses.approval("*");
  const { messages, last_seq } = (await bus.manager.streams.info(all.stream)).state;
  let [checked, pending] = [0, 0];
  let oldestSeq: number | undefined;
  for await (const { seq, value } of store.oldestFirst(all, ApprovalRequestSchema)) {
    if (seq > last_seq) break;
    if (checked === CHECKED_MAX) {
      pending += messages - checked;
      oldestSeq ??= seq;
      break;
    }
    checked++;
    const { id = "", expiresAt = "" } = value.approval ?? {};
    const [decision, cancelled] = await Promise.all([readDecision(store, id), isCancelled(store, id)]);
    if (decision || cancelled || Date.parse(expiresAt) <= Date.now()) continue;
    pending++;
    oldestSeq ??= seq;
  }
  const next = { seq: oldestSeq ?? 0, next_by_subj: all.subject };
  const oldest = oldestSeq ? await bus.manager.streams.getMessage(all.stream, next) : undefined;
  return [
    {
      name: "watchbill.approvals.pending",
      unit: "{approval}",
      description: "Requests that wait for a person",
      series: [[pending]],
    },
    {
      name: "watchbill.approvals.age",
      unit: "s",
      description: "How long the oldest of them has waited",
      series: [[oldest ? Math.max(0, Date.now() - oldest.time.getTime()) / 1000 : 0]],
    },
  ];
}
