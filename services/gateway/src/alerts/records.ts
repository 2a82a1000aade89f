import type { Store } from "@watchbill/platform";
import { type IncidentRecord, IncidentRecordSchema } from "@watchbill/protocol";
import { Cells } from "./cells.ts";

/** Where each kind of IncidentRecord is kept. */
export const places = {
  latest: (key: string): string => `record.latest.${key}`,
  /** An incident that a later one has replaced. */
  filed: (id: string): string => `record.filed.${id}`,
  /** The labels by which an alert was first routed, where they can change. */
  pinned: (digest: string): string => `record.pinned.${digest}`,
};

export class Records extends Cells<typeof IncidentRecordSchema> {
  constructor(store: Store) {
    super(store, IncidentRecordSchema);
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
