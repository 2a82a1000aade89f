import { joinEnds, RESULT_BYTES_MAX } from "@watchbill/protocol";
import type { Spill } from "./spill.ts";

/** What a result that was cut may fill, which leaves room for a note about it. */
export const PAGE_BYTES = RESULT_BYTES_MAX - 512;

/** Keeps the two ends of a stream of any length, and hands all of a long one to its spill. */
export class Capture {
  readonly #head = Buffer.allocUnsafe(RESULT_BYTES_MAX);
  readonly #tail = Buffer.alloc(PAGE_BYTES / 2);
  readonly #startSpill?: () => Spill;
  #spill?: Spill;
  #size = 0;

  constructor(startSpill?: () => Spill) {
    this.#startSpill = startSpill;
  }

  add(chunk: Buffer): void {
    if (!this.#spill && this.#size + chunk.length > RESULT_BYTES_MAX) {
      this.#spill = this.#startSpill?.();
      this.#spill?.add(this.#head.subarray(0, this.#size));
    }
    this.#spill?.add(chunk);
    if (this.#size < this.#head.length) chunk.copy(this.#head, this.#size);
    const last = chunk.subarray(-this.#tail.length);
    this.#tail.copyWithin(0, last.length);
    last.copy(this.#tail, this.#tail.length - last.length);
    this.#size += chunk.length;
  }

  addLines(lines: string[]): void {
    if (lines.length > 0) this.add(Buffer.from(`${lines.join("\n")}\n`));
  }

  get cutFromBytes(): number | undefined {
    return this.#size > RESULT_BYTES_MAX ? this.#size : undefined;
  }

  /** Ask once the stream has ended: this completes the stored copy. */
  get text(): string {
    if (this.#size <= RESULT_BYTES_MAX) return this.#head.toString("utf8", 0, this.#size);
    const ends = (bytes: number): string =>
      joinEnds(this.#head.subarray(0, bytes), this.#tail.subarray(-bytes), this.#size);
    const text = ends(this.#tail.length);
    // A byte that is not UTF-8 becomes three.
    const shown = Buffer.byteLength(text) < PAGE_BYTES + 128 ? text : ends(Math.floor(this.#tail.length / 3));
    return this.#spill ? `${shown}\n[${this.#spill.finish()}]` : shown;
  }
}
