import type { Store } from "@watchbill/platform";
import { type Address, addresses, type Listed, ListedSchema } from "@watchbill/protocol";

/** What a list is filtered by. `status` is absent until the tree is known to have finished. */
export interface Row extends Pick<Listed, "runId" | "atMs" | "agent" | "labels"> {
  seq: number;
  /** All that a search looks at, in lower case. */
  words: string;
  status?: string;
}

/** The lists of started and finished trees, in memory. It is read on first use, and then only catches up. */
export class RunIndex {
  readonly #store: Store;
  /** Oldest first. */
  #rows: Row[] = [];
  readonly #byId = new Map<string, Row>();
  readonly #readTo = new Map<string, number>();
  #reading: Promise<unknown> = Promise.resolve();

  constructor(store: Store) {
    this.#store = store;
  }

  /** Has every tree that was listed before the call. */
  rows(): Promise<readonly Row[]> {
    const next = this.#reading.then(() => this.#catchUp());
    this.#reading = next.catch(() => {});
    return next;
  }

  async #catchUp(): Promise<Row[]> {
    const [started, finished] = [addresses.started("*"), addresses.finished("*")];
    const [starts, ends] = await Promise.all([this.#store.span(started), this.#store.span(finished)]);
    await this.#read(started, starts.lastSeq, (seq, { runId, atMs, agent, labels, title }) => {
      const words = [runId, agent, title, ...Object.entries(labels).map((pair) => pair.join("="))]
        .join("\n")
        .toLowerCase();
      const row = { seq, runId, atMs, agent, labels, words };
      this.#rows.push(row);
      this.#byId.set(runId, row);
    });
    // A row that misses its ending here is only slower to filter, since its run is then looked at.
    await this.#read(finished, ends.lastSeq, (_, { runId, status }) => {
      Object.assign(this.#byId.get(runId) ?? {}, { status: status || undefined });
    });
    this.#forgetBefore(starts.firstSeq);
    return this.#rows;
  }

  async #read(address: Address, lastSeq: number, take: (seq: number, row: Listed) => void): Promise<void> {
    const afterSeq = this.#readTo.get(address.stream) ?? 0;
    if (afterSeq >= lastSeq) return;
    for await (const { seq, value } of this.#store.quickly(address, ListedSchema, afterSeq)) {
      if (seq > lastSeq) break;
      take(seq, value);
      this.#readTo.set(address.stream, seq);
    }
    this.#readTo.set(address.stream, lastSeq);
  }

  #forgetBefore(firstSeq: number): void {
    if ((this.#rows[0]?.seq ?? firstSeq) >= firstSeq) return;
    this.#rows = this.#rows.filter(({ seq }) => seq >= firstSeq);
    for (const [id, { seq }] of this.#byId) if (seq < firstSeq) this.#byId.delete(id);
  }
}
