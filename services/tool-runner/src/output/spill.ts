import { StringDecoder } from "node:string_decoder";
import { Folding } from "./folding.ts";
import { Masking } from "./masking.ts";
import type { Draft, Shelf } from "./shelf.ts";

const PIECE_BYTES = 64 * 1024;
const GAP = "\n[… The output was too long to keep, and its middle is left out here …]\n";

/** Writes one output to its tree's shelf, masked. Past the limit, only the end is still kept. */
export class Spill {
  readonly #shelf: Shelf;
  readonly #redact: (text: string) => string;
  readonly #masking: Masking;
  readonly #folding = new Folding();
  readonly #decoder = new StringDecoder();
  #draft?: Draft;
  #writtenBytes = 0;
  /** What came after the start was full: the last `endBytes` of it, as a ring. */
  #end?: Buffer;
  #laterBytes = 0;
  /** For the model. Once it is set, nothing more is stored. */
  #note?: string;

  constructor(shelf: Shelf, redact: (text: string) => string) {
    this.#shelf = shelf;
    this.#redact = redact;
    this.#masking = new Masking(redact);
  }

  add(chunk: Buffer): void {
    this.#trying(() => {
      for (let at = 0; at < chunk.length; at += PIECE_BYTES) {
        const piece = chunk.subarray(at, at + PIECE_BYTES);
        if (this.#writtenBytes >= this.#shelf.limits.startBytes) this.#remember(piece);
        else this.#write(this.#masking.push(this.#decoder.write(piece)));
      }
    });
  }

  /** Says where the output is. */
  finish(): string {
    this.#trying(() => {
      const end = this.#end ?? Buffer.alloc(0);
      const whole = this.#laterBytes <= end.length;
      if (whole) {
        const text = this.#decoder.end(end.subarray(0, this.#laterBytes));
        this.#write(this.#masking.push(text) + this.#masking.flush());
      } else {
        const seam = this.#laterBytes % end.length;
        const text = Buffer.concat([end.subarray(seam), end.subarray(0, seam)]).toString();
        // Half a secret is not recognised, so what is unmasked before the gap goes, and the line after it.
        this.#write(GAP + this.#redact(text).replace(/^[^\n]{0,4096}\n?/, ""));
      }
      const draft = this.#opened();
      draft.append(this.#folding.flush());
      const kept = whole ? "All of it is kept" : "Much of its start and end is kept";
      this.#note = `${kept}: page or search it with read_output, id ${draft.keep()}.`;
    });
    return this.#note ?? "";
  }

  #remember(piece: Buffer): void {
    this.#end ??= Buffer.alloc(this.#shelf.limits.endBytes);
    for (let at = 0; at < piece.length; ) {
      const copied = piece.copy(this.#end, this.#laterBytes % this.#end.length, at);
      at += copied;
      this.#laterBytes += copied;
    }
  }

  #write(masked: string): void {
    if (!masked) return;
    // A NUL would make it binary, which nothing pages or searches.
    const text = this.#folding.push(masked.replaceAll("\0", "\ufffd"));
    this.#opened().append(text);
    this.#writtenBytes += Buffer.byteLength(text);
  }

  #opened(): Draft {
    this.#draft ??= this.#shelf.draft();
    return this.#draft;
  }

  /** A full disk must not fail a call whose command has run. */
  #trying(work: () => void): void {
    try {
      if (this.#note === undefined) work();
    } catch (error) {
      this.#note = `The rest could not be kept (${(error as NodeJS.ErrnoException).code ?? error}).`;
    }
  }
}
