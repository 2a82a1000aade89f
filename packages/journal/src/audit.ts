import { create } from "@bufbuild/protobuf";
import type { Store } from "@watchbill/platform";
import {
  type AuditRecord,
  AuditRecordSchema,
  actionStateName,
  addresses,
  BatchSchema,
  type Entry,
  effectName,
  parseArguments,
} from "@watchbill/protocol";
import { fold } from "./fold.ts";
import { freshState, type RunState } from "./state.ts";

/** For an entry that has just been folded. */
function recordOf({ started, calls }: RunState, { kind }: Entry, atMs: number): AuditRecord | undefined {
  if (kind.case !== "judged" && kind.case !== "settled" && kind.case !== "delegated") return undefined;
  const { grounds, callId } = kind.value;
  const call = calls.find(({ id }) => id === callId);
  if (!grounds || !call) return undefined;
  const { $typeName: _, ...why } = grounds;
  return create(AuditRecordSchema, {
    ...why,
    time: new Date(atMs).toISOString(),
    runId: started.id,
    callId,
    lineage: started.lineage,
    requester: started.requester,
    tool: call.use.name,
    arguments: parseArguments(call.use.arguments).values,
    effect: effectName(call.effect),
    state: call.outcome?.state ? actionStateName(call.outcome.state) : undefined,
  });
}

/** Every decision that the gate made in a tree, in order. */
export async function auditTree(store: Store, rootId: string): Promise<AuditRecord[]> {
  const runs = new Map<string, RunState>();
  const records: AuditRecord[] = [];
  for await (const { subject, value } of store.oldestFirst(addresses.records("run", rootId), BatchSchema)) {
    for (const entry of value.entries) {
      if (entry.kind.case === "started") runs.set(subject, freshState(entry.kind.value));
      const run = runs.get(subject);
      if (!run) continue;
      fold(run, entry);
      const record = recordOf(run, entry, value.atMs);
      if (record) records.push(record);
    }
  }
  return records;
}
