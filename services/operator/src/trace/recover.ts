import { fold, freshState, type RunState } from "@watchbill/journal";
import type { ServiceContext, Span } from "@watchbill/platform";
import { addresses, BatchSchema, type Work } from "@watchbill/protocol";
import { placesOf } from "./places.ts";
import { spansEndedBy } from "./spans.ts";

/** Names a queued message among those of its run. */
export function leaseOf({ input }: Work): string {
  return input?.id ?? "start";
}

/**
 * Records again the spans that may have died with an earlier holder of this message. Only the tenures
 * that are in `seen` count: the caller's own comes after them.
 */
export async function recoverSpans(
  { store, tracer }: ServiceContext,
  work: Work,
  seen: { started: RunState["started"]; tenures: number },
): Promise<void> {
  const run = freshState(seen.started);
  const base = { run, places: placesOf(tracer, run), capturesContent: tracer.capturesContent };
  const lease = leaseOf(work);
  const owed: Span[][] = [];
  let unsent: Span[] | undefined;
  for await (const { value } of store.oldestFirst(addresses.record("run", work.runId), BatchSchema)) {
    for (const entry of value.entries) {
      const { kind } = entry;
      if (kind.case === "leased") {
        unsent = kind.value === lease && run.leases.length < seen.tenures ? [] : undefined;
        if (unsent) owed.push(unsent);
      }
      if (kind.case === "exported") unsent?.splice(0, kind.value);
      unsent?.push(...spansEndedBy(entry, { ...base, atMs: value.atMs }));
      fold(run, entry);
    }
  }
  for (const span of owed.flat()) tracer.record(span);
}
