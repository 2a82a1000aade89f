import type { Word } from "unbash";
import { expandText } from "./expand.ts";
import type { Findings } from "./findings.ts";
import { HOLDS_CODE, SAFE_TO_EXPORT, SET_BY_SHELL, STEERS_PROGRAMS } from "./programs/environment.ts";
import { isInteger, isKnown, NUMBER, TEXT } from "./word.ts";

export type Given = Record<string, string>;

export const IDENTIFIER = /^[A-Za-z_]\w*$/;

export function noteAssignment(found: Findings, name: string, value: string, exported = false): void {
  found.assignments.set(name, (found.assignments.get(name) ?? 0) + 1);
  if (!isInteger(value)) found.textual.add(name);
  if (name.endsWith("PAGER") && (value === "cat" || value === "")) return;
  // Bash runs a substitution that it finds in a subscript, even one that was quoted when it was stored.
  if (!IDENTIFIER.test(name) || HOLDS_CODE.test(name) || /\$\(|`/.test(value)) found.noteOpaque();
  else if (STEERS_PROGRAMS.test(name) || (exported && !SAFE_TO_EXPORT.test(name))) found.noteChange();
}

/** For NAME=VALUE or a bare NAME, as the argument of a command. */
export function noteSetting(found: Findings, word: string, exported: boolean): void {
  const cut = word.indexOf("=");
  if (cut < 0) noteAssignment(found, word, TEXT, exported);
  else noteAssignment(found, word.slice(0, cut).replace(/\+$/, ""), word.slice(cut + 1), exported);
}

/** Arithmetic evaluates the values of its variables in turn, and a[$(…)] in one of them runs a command. */
export function noteArithmetic(found: Findings, word: Pick<Word, "parts" | "value">): void {
  const text = expandText(word, (name) => (IDENTIFIER.test(name) ? name : undefined));
  if (/[$`]/.test(text) || !isKnown(text.replaceAll(NUMBER, ""))) found.noteOpaque();
  for (const name of text.match(/\b[A-Za-z_]\w*/g) ?? []) found.calculated.add(name);
}

export function calculatesWithText(found: Findings, given: Given): boolean {
  return [...found.calculated].some(
    (name) =>
      found.textual.has(name) ||
      SET_BY_SHELL.test(name) ||
      STEERS_PROGRAMS.test(name) ||
      (Object.hasOwn(given, name) && !isInteger(given[name] ?? "")),
  );
}

/** True unless the variable has one value wherever it has any. */
export function varies(found: Findings, given: Given, name: string): boolean {
  const places = (found.assignments.get(name) ?? 0) + Number(Object.hasOwn(given, name));
  return places > 1 || found.calculated.has(name) || SET_BY_SHELL.test(name) || found.assignments.has("IFS");
}
