import { type EntryInit, entry, type Journal } from "@watchbill/journal";
import type { Span, Tracer } from "@watchbill/platform";
import { type Places, placesOf } from "./places.ts";
import { spansEndedBy } from "./spans.ts";

/**
 * Journals one tenure's entries, and gives the tracer their spans once they are stored. It notes in the
 * journal whose spans they are and how many have left, for `recoverSpans`.
 */
export class Recorder {
  readonly places: Places;
  readonly isOn: boolean;
  readonly #tracer: Tracer;
  readonly #journal: Journal;
  readonly #unstored: Span[] = [];
  #tickets: number[] = [];

  constructor(tracer: Tracer, journal: Journal, lease: string) {
    this.#tracer = tracer;
    this.#journal = journal;
    this.places = placesOf(tracer, journal.run);
    this.isOn = tracer.exports && this.places.isSampled;
    if (this.isOn) journal.record({ case: "leased", value: lease });
  }

  record(kind: EntryInit): void {
    const made = entry(kind);
    if (this.isOn) {
      const { capturesContent } = this.#tracer;
      const moment = { run: this.#journal.run, places: this.places, atMs: Date.now(), capturesContent };
      this.#unstored.push(...spansEndedBy(made, moment));
    }
    this.#journal.record(made.kind);
  }

  /** Only for an append that is made in any case. */
  noteExported(): void {
    const [oldest] = this.#tickets;
    if (oldest === undefined || !this.#tracer.isSent(oldest)) return;
    const left = this.#tickets.filter((ticket) => !this.#tracer.isSent(ticket));
    this.#journal.record({ case: "exported", value: this.#tickets.length - left.length });
    this.#tickets = left;
  }

  async commit(owner: string): Promise<boolean> {
    const spans = this.#unstored.splice(0);
    if (!(await this.#journal.commit(owner))) return false;
    for (const span of spans) this.#tickets.push(this.#tracer.record(span));
    return true;
  }
}
