import { viewRun } from "@watchbill/journal";
import type { ServiceContext } from "@watchbill/platform";
import { Fault, type ListRunsRequest, RUN_STATUSES, type Run, splitName } from "@watchbill/protocol";
import { type Api, type Caller, sees } from "./contract.ts";
import { readPaging, readTime } from "./page.ts";
import { type Row, RunIndex } from "./run-index.ts";

/** The status of a run that has not ended is known only from its journal. A page looks at this many in vain, at most. */
const MISSES_MAX = 200;

function pairOf(label: string): [string, string] {
  const cut = label.indexOf("=");
  if (cut < 1) throw new Fault("INVALID_REQUEST", "label: write it as name=value.");
  return [label.slice(0, cut), label.slice(cut + 1)];
}

function filterOf(request: ListRunsRequest, caller: Caller): (row: Row) => boolean {
  const { status, agent } = request;
  if (!status.every((one) => RUN_STATUSES.some((known) => known === one)))
    throw new Fault("INVALID_REQUEST", `status: use ${RUN_STATUSES.join(", ")}.`);
  const sinceMs = readTime("since", request.since) ?? 0;
  const untilMs = readTime("until", request.until) ?? Number.POSITIVE_INFINITY;
  const labels = request.label.map(pairOf);
  const search = request.search.toLowerCase();
  const suffix = `/${agent}`;
  return (row) =>
    row.atMs >= sinceMs &&
    row.atMs < untilMs &&
    (status.length === 0 || !row.status || status.includes(row.status)) &&
    (!agent || row.agent === agent || row.agent.endsWith(suffix)) &&
    labels.every(([name, value]) => row.labels[name] === value) &&
    row.words.includes(search) &&
    sees(caller, splitName(row.agent).space);
}

export function runListApi(context: ServiceContext): Pick<Api, "listRuns"> {
  const index = new RunIndex(context.store);
  return {
    async listRuns(request, caller) {
      const { size, fromSeq = Number.POSITIVE_INFINITY } = readPaging(request);
      const wanted = filterOf(request, caller);
      const rows = await index.rows();
      let at = rows.findLastIndex(({ seq }) => seq < fromSeq);
      function take(count: number): Row[] {
        const taken: Row[] = [];
        for (; at >= 0 && taken.length < count; at--) {
          const row = rows[at];
          if (row && wanted(row)) taken.push(row);
        }
        return taken;
      }

      const runs: Run[] = [];
      let lastSeq = 0;
      for (let looked = 0; at >= 0 && runs.length < size && looked < size + MISSES_MAX; ) {
        const taken = take(size - runs.length);
        for (const run of await Promise.all(taken.map(({ runId }) => viewRun(context, runId))))
          if (run && (request.status.length === 0 || request.status.includes(run.status))) runs.push(run);
        looked += taken.length;
        lastSeq = taken.at(-1)?.seq ?? lastSeq;
      }
      return { runs, nextPageToken: take(1).length > 0 ? String(lastSeq) : undefined };
    },
  };
}
