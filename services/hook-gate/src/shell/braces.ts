import type { Budget } from "./limits.ts";
import { NAMES } from "./word.ts";

const OPEN = "\ufde0";
const COMMA = "\ufde1";
const CLOSE = "\ufde2";
const SEQUENCE_LENGTH_MAX = 100;

/** What stands for unquoted braces and commas, to tell them from quoted ones. */
export const BRACE_MARKS: Record<string, string> = { "{": OPEN, ",": COMMA, "}": CLOSE };

function sequence(body: string): string[] | undefined {
  const [, first, last, step] = /^(-?\d+|[a-zA-Z])\.\.(-?\d+|[a-zA-Z])(\.\.-?\d+)?$/.exec(body) ?? [];
  if (first === undefined || last === undefined) return undefined;
  const numeric = /\d/.test(first);
  const from = numeric ? Number(first) : first.charCodeAt(0);
  const to = numeric ? Number(last) : last.charCodeAt(0);
  const length = Math.abs(to - from) + 1;
  // Steps and padding are not worth imitating: a hole is always right.
  if (step || !(length <= SEQUENCE_LENGTH_MAX) || /\b0\d/.test(body)) return [NAMES];
  const values = Array.from({ length }, (_, at) => from + (to < from ? -at : at));
  return values.map((value) => (numeric ? String(value) : String.fromCharCode(value)));
}

/** The choices of the group that opens at `start`, if it is one. */
function groupAt(word: string, start: number): { choices: string[]; end: number } | undefined {
  const choices: string[] = [];
  for (let at = start + 1, from = at, depth = 0; at < word.length; at++) {
    const character = word[at];
    if (character === OPEN) depth++;
    else if (character === CLOSE && depth > 0) depth--;
    else if (character === COMMA && depth === 0) {
      choices.push(word.slice(from, at));
      from = at + 1;
    } else if (character === CLOSE) {
      const last = word.slice(from, at);
      const all = choices.length > 0 ? [...choices, last] : sequence(last);
      return all && { choices: all, end: at + 1 };
    }
  }
  return undefined;
}

/** The words that bash makes of one that holds BRACE_MARKS. */
export function expandBraces(word: string, budget: Budget): string[] {
  budget.spend(word.length);
  for (let start = word.indexOf(OPEN); start >= 0; start = word.indexOf(OPEN, start + 1)) {
    budget.spend(word.length - start);
    const group = groupAt(word, start);
    if (!group) continue;
    const [before, after] = [word.slice(0, start), word.slice(group.end)];
    return group.choices.flatMap((choice) => expandBraces(before + choice + after, budget));
  }
  return [word.replaceAll(OPEN, "{").replaceAll(COMMA, ",").replaceAll(CLOSE, "}")];
}
