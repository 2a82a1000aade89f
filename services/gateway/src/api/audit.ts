import { create } from "@bufbuild/protobuf";
import { auditTree, readStarted } from "@watchbill/journal";
import type { ServiceContext } from "@watchbill/platform";
import {
  type AuditRecord,
  AuditRecordSchema,
  addresses,
  type Freeze,
  FreezesSchema,
  isWithin,
  ListedSchema,
  rootOf,
  SignedSchema,
  splitName,
} from "@watchbill/protocol";
import { type Api, type Caller, checkId, holds, notFound } from "./contract.ts";
import { spaceOfScope } from "./freezes.ts";
import { page, readPaging, readTime } from "./page.ts";

export function freezeRecord({ time, by, scope, reason }: Freeze, frozen: boolean): AuditRecord {
  const about = { time, reason, decidedBy: [by], rule: `freeze:${scope || "all"}` };
  return create(AuditRecordSchema, { ...about, verdict: frozen ? "freeze" : "unfreeze" });
}

export function auditApi(context: ServiceContext): Pick<Api, "listAudit"> {
  const { store, keys } = context;

  async function freezeRecords(caller: Caller): Promise<AuditRecord[]> {
    const records: AuditRecord[] = [];
    for await (const { value } of store.oldestFirst(addresses.freezes, SignedSchema)) {
      const { change, frozen } = keys.open("gateway", FreezesSchema, value);
      if (!change || (change.scope && !holds(caller, "admin", spaceOfScope(change.scope)))) continue;
      records.push(freezeRecord(change, frozen));
    }
    return records;
  }

  return {
    async listAudit(request, caller) {
      const { runId, since, pageToken } = request;
      const sinceMs = readTime("since", since) ?? 0;
      const recent = (records: AuditRecord[]): AuditRecord[] =>
        records.filter(({ time }) => Date.parse(time) >= sinceMs);
      if (runId) {
        readPaging(request);
        if (!(await readStarted(context, checkId("run", runId)))) throw notFound("run", runId);
        return {
          records: recent(await auditTree(store, rootOf(runId))).filter((record) =>
            isWithin(record.runId, runId),
          ),
        };
      }
      const { items, nextPageToken } = await page(
        request,
        (after) => store.oldestFirst(addresses.started("*"), ListedSchema, after),
        async (row) => {
          if (!holds(caller, "admin", splitName(row.agent).space)) return undefined;
          const records = recent(await auditTree(store, row.runId));
          return records.length > 0 ? records : undefined;
        },
      );
      return {
        records: recent([...(pageToken ? [] : await freezeRecords(caller)), ...items.flat()]),
        nextPageToken,
      };
    },
  };
}
