const BLOCK_CHARS = 512 * 1024;
/** How much to hold back for the next block, in the order tried. A secret that is still arriving lies in it. */
const HELD_CHARS = [16_384, 40_000, 100_000, 250_000] as const;

/** Masks a stream in blocks, as if it were one text: a key or a token may lie across any two chunks. */
export class Masking {
  readonly #redact: (text: string) => string;
  #pending = "";

  constructor(redact: (text: string) => string) {
    this.#redact = redact;
  }

  /** Gives what is now safe to write, which is mostly nothing. */
  push(text: string): string {
    this.#pending += text;
    if (this.#pending.length < BLOCK_CHARS) return "";
    const block = this.#pending;
    const masked = this.flush();
    for (const length of HELD_CHARS) {
      const held = block.slice(-length);
      const alone = this.#redact(held);
      // If it is masked otherwise without what came before, the cut is inside a secret.
      if (!masked.endsWith(alone)) continue;
      this.#pending = held;
      return masked.slice(0, masked.length - alone.length);
    }
    // Every cut fell inside a secret. The start of one more is still unmasked at the end, and waits for its rest.
    this.#pending = masked.slice(-HELD_CHARS[0]);
    return masked.slice(0, -HELD_CHARS[0]);
  }

  flush(): string {
    const masked = this.#redact(this.#pending);
    this.#pending = "";
    return masked;
  }
}
