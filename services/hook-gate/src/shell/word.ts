// A word is a string with a hole wherever the text does not say what will stand there.
// Holes are Unicode noncharacters, which source may not contain.

/** Any text, inside one word: "$x". */
export const TEXT = "\ufdd0";
/** Any number of any words: $x, "$@". */
export const WORDS = "\ufdd1";
/** Any number of names, which are taken not to be options: a glob, or find's {}. */
export const NAMES = "\ufdd2";
/** One integer: $((x + 1)). */
export const NUMBER = "\ufdd3";

export const RESERVED = /[\0\ufdd0-\ufdef]/;
const HOLE = /[\ufdd0-\ufdd3]/;

export function isKnown(word: string): boolean {
  return !HOLE.test(word);
}

export function isInteger(word: string): boolean {
  return /^-?[\d\ufdd3]*$/.test(word);
}

export function maySplit(word: string): boolean {
  return word.includes(WORDS) || word.includes(NAMES);
}

/** True if the word could turn out to be an option that its text does not show. */
export function mayHideOption(word: string): boolean {
  if (word.startsWith(TEXT) || word.includes(WORDS)) return true;
  return word.startsWith("-") && !isInteger(word) && !isKnown(word.split("=", 1)[0] ?? "");
}

export function couldBe(word: string, text: string): boolean {
  if (isKnown(word)) return word === text;
  if (word.includes(WORDS)) return true;
  const pieces = word.split(HOLE);
  return text.startsWith(pieces[0] ?? "") && text.endsWith(pieces.at(-1) ?? "");
}
