import { create, fromBinary } from "@bufbuild/protobuf";
import type { Store } from "@watchbill/platform";
import {
  type AuditRecord,
  AuditRecordSchema,
  actionStateName,
  addresses,
  BatchSchema,
  DecisionSchema,
  type Entry,
  effectName,
  parseArguments,
  Ruling,
  SignedSchema,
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
    appliedBy: started.appliedBy || undefined,
    tool: call.use.name,
    arguments: parseArguments(call.use.arguments).values,
    effect: effectName(call.effect),
    state: call.outcome?.state ? actionStateName(call.outcome.state) : undefined,
  });
}

/** What each person said to a request, also where that was not enough to decide it. */
async function answersIn(store: Store, rootId: string, records: AuditRecord[]): Promise<AuditRecord[]> {
  const asked = new Map(
    records.filter(({ verdict }) => verdict === "ask").map((record) => [record.callId, record]),
  );
  const answers: AuditRecord[] = [];
  for (const kind of ["vote", "decision"] as const) {
    for await (const { subject, value } of store.oldestFirst(addresses.records(kind, rootId), SignedSchema)) {
      const { by, ruling, reason, atMs } = fromBinary(DecisionSchema, value.payload);
      const [request, person] = [asked.get(subject.slice(subject.lastIndexOf(".") + 1)), by.at(-1)];
      if (!request || !person) continue;
      const verdict = ruling === Ruling.DENIED ? "denied" : "approved";
      answers.push({
        ...request,
        verdict,
        reason,
        decidedBy: [person.name],
        time: new Date(atMs).toISOString(),
      });
    }
  }
  return answers;
}

/** Every decision that the gate or a person made in a tree, in order. */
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
  const answers = records.some(({ verdict }) => verdict === "ask")
    ? await answersIn(store, rootId, records)
    : [];
  return [...records, ...answers].sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
}
