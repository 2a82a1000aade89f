import type { ServiceContext } from "@watchbill/platform";
import { addresses, type IncidentRecord, IncidentRecordSchema, splitName } from "@watchbill/protocol";
import { alertsOf, dueMsOf, rankOf, stateOf } from "./incident.ts";
import { places } from "./records.ts";

/** Keeps a storm from holding a reader for ever. */
const OVERRUN_MAX = 64;

export interface Row extends Pick<IncidentRecord, "id" | "changedMs" | "closedMs" | "capped" | "earlier"> {
  place: string;
  seq: number;
  state: string;
  agent: string;
  space: string;
  rank: number;
  source: string;
  dueMs: number;
  /** What is left to do for it. */
  needs?: "start" | "following";
}

/** Once its prompt is written the run may exist, so it is started even if its alerts are resolved. */
export function needsOf({ id, started, endedMs, closedMs, messages }: IncidentRecord): Row["needs"] {
  if (started) return endedMs ? undefined : "following";
  return id && (!closedMs || messages > 0) ? "start" : undefined;
}

/** A line in memory for each record. It is read on first use, and then only catches up. */
export class Roll {
  readonly #context: ServiceContext;
  readonly #rows = new Map<string, Row>();
  #readTo = 0;
  #reading: Promise<unknown> = Promise.resolve();

  constructor(context: ServiceContext) {
    this.#context = context;
  }

  /** Has every record that was stored before the call, and may have some that were since removed. */
  rows(): Promise<Row[]> {
    const next = this.#reading.then(() => this.#catchUp());
    this.#reading = next.catch(() => {});
    return next;
  }

  forget({ place, seq }: Row): void {
    if (this.#rows.get(place)?.seq === seq) this.#rows.delete(place);
  }

  async #catchUp(): Promise<Row[]> {
    const { store, settings } = this.#context;
    const all = addresses.incident("record.>");
    const { firstSeq, lastSeq } = await store.span(all);
    const prefix = addresses.incident("").subject;
    const take = ({ seq, subject, value }: { seq: number; subject: string; value: IncidentRecord }): void => {
      const { id, changedMs, closedMs, capped, earlier, plan } = value;
      const [place, agent] = [subject.slice(prefix.length), plan?.agent ?? ""];
      this.#rows.set(place, {
        ...{ id, changedMs, closedMs, capped, earlier, place, seq, agent },
        source: plan?.source ?? "",
        dueMs: dueMsOf(settings, value),
        space: splitName(agent).space,
        state: stateOf(value),
        rank: rankOf(settings, alertsOf(settings, value)[0]?.severity),
        needs: needsOf(value),
      });
      this.#readTo = seq;
    };
    // A record that is rewritten meanwhile moves beyond `lastSeq`.
    for await (const one of store.quickly(all, IncidentRecordSchema, this.#readTo)) {
      take(one);
      if (one.seq > lastSeq + OVERRUN_MAX) break;
    }
    for (const row of this.#rows.values()) if (row.seq < firstSeq) this.forget(row);
    // An incident is filed just before it is replaced. Until it is, the copy does not count.
    const rows = [...this.#rows.values()];
    const copies = new Set(
      rows.filter(({ id, place }) => place !== places.filed(id)).map(({ id }) => places.filed(id)),
    );
    return rows.filter(({ place }) => !copies.has(place));
  }
}
