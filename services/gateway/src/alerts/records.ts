import type { ServiceContext } from "@watchbill/platform";
import { addresses, type IncidentRecord, IncidentRecordSchema } from "@watchbill/protocol";
import { Cells } from "./cells.ts";
import { type Arrival, take } from "./take.ts";

/** Where each kind of IncidentRecord is kept. */
export const places = {
  latest: (key: string): string => `record.latest.${key}`,
  /** An incident that a later one has replaced. */
  filed: (id: string): string => `record.filed.${id}`,
  /** The labels by which an alert was first routed, where they can change. */
  pinned: (digest: string): string => `record.pinned.${digest}`,
};

export class Records extends Cells<typeof IncidentRecordSchema> {
  readonly #context: ServiceContext;

  constructor(context: ServiceContext) {
    super(context.store, IncidentRecordSchema);
    this.#context = context;
  }

  /** Stores an arrival, and gives the incident that has its alerts. */
  async keep(place: string, arrival: Arrival): Promise<IncidentRecord> {
    const { settings, store } = this.#context;
    for (let filed = ""; ; ) {
      let outcome = "";
      const record = await this.change(place, (now) => {
        outcome = take(now, arrival, { settings, nowMs: Date.now(), filed });
        return outcome === "changed";
      });
      if (outcome !== "file") return record;
      // An edit that shared our write may have replaced the incident already.
      if (!record.closedMs && !record.endedMs) continue;
      const value = { ...record, superseded: !record.closedMs, closedMs: record.closedMs || Date.now() };
      await store.putFirst(addresses.incident(places.filed(record.id)), IncidentRecordSchema, value);
      filed = record.id;
    }
  }

  /** Does nothing if a later incident has taken the place. The filed copy is then advanced in its turn. */
  async edit(
    place: string,
    seen: IncidentRecord,
    edit: (now: IncidentRecord) => boolean,
  ): Promise<IncidentRecord> {
    const record = await this.change(place, (now) => {
      const changed = now.id === seen.id && edit(now);
      if (changed) now.changedMs = Date.now();
      return changed;
    });
    return record.id === seen.id ? record : seen;
  }
}
