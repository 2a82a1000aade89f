/** Linux passes no longer argument to a shell. */
export const SOURCE_BYTES_MAX = 128 * 1024 - 1;
/** Levels of the syntax tree and wrappers together. A substitution takes about four. */
const DEPTH_MAX = 200;
/** Braces, variables and wrappers all multiply text. */
const EXPANDED_CHARACTERS_MAX = 1024 * 1024;
/** Counted before parsing, because the parser takes seconds over tens of thousands that are left open. */
const SUBSTITUTIONS_MAX = 2000;

/** Ends a reading. The message is for the model. */
export class Unreadable extends Error {}

export function tooDeep(): Unreadable {
  return new Unreadable(`The command nests deeper than ${DEPTH_MAX} levels. Split it into simpler ones.`);
}

/** Bounds the work of one reading. */
export class Budget {
  #depth = 0;
  #characters = 0;

  spend(characters: number): void {
    this.#characters += characters + 1;
    if (this.#characters > EXPANDED_CHARACTERS_MAX)
      throw new Unreadable(
        `The command expands to more than ${EXPANDED_CHARACTERS_MAX} characters. Split it into smaller ones.`,
      );
  }

  admit(source: string): void {
    this.spend(source.length);
    if ((source.match(/[$<>]\(/g)?.length ?? 0) > SUBSTITUTIONS_MAX)
      throw new Unreadable(
        `The command has more than ${SUBSTITUTIONS_MAX} substitutions. Split it into smaller ones.`,
      );
  }

  enter(): void {
    if (++this.#depth > DEPTH_MAX) throw tooDeep();
  }

  leave(): void {
    this.#depth--;
  }
}
