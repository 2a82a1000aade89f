import { awkConduct } from "./awk.ts";
import { hasAny, type Invocation, isPathUnsure, type Level, valuesOf } from "./invocation.ts";
import type { Conduct } from "./programs/program.ts";
import { sedConduct } from "./sed.ts";
import { isKnown, maySplit, NUMBER, WORDS } from "./word.ts";

const LANGUAGES = { awk: awkConduct, sed: sedConduct };

/** Options such as git's -c are harmless with some values. */
function usesAny(level: Level, names: readonly string[]): boolean {
  return names.some((name) => {
    const values = level.options.get(name);
    const harmless = level.entry.harmless.get(name);
    return values && !(harmless && values.length > 0 && values.every((value) => harmless.test(value)));
  });
}

function scriptConduct(level: Level): Conduct {
  const { language } = level.entry;
  if (!language) return "reads";
  const pieces = level.options.has("-e") ? valuesOf(level, ["-e"]) : level.operands.slice(0, 1);
  const script = pieces.join("\n").replaceAll(NUMBER, "1");
  return isKnown(script) ? LANGUAGES[language](script) : "hides";
}

function mayHideCommand({ entry, wild }: Level, args: string[]): boolean {
  const mayEnd = (word: string): boolean => word === ";" || word === "+" || word.includes(WORDS);
  return wild && entry.embeds.size > 0 && args.some(mayEnd);
}

function optionsRead(level: Level): boolean {
  const { entry, wild, unlisted } = level;
  if (usesAny(level, entry.writes) || (entry.closed && unlisted)) return false;
  const guarded = entry.closed || entry.writes.length + entry.hides.length + entry.scripts.length > 0;
  return !(wild && guarded);
}

function operandsRead({ entry, operands }: Level): boolean {
  const { operandsMax, operandPattern } = entry;
  if (operandsMax !== undefined && (operands.length > operandsMax || operands.some(maySplit))) return false;
  return !operandPattern || operands.every((word) => !word.includes(WORDS) && operandPattern.test(word));
}

/** What the program does by itself, leaving aside any command that it is given to run. */
export function conductOf(invocation: Invocation): Conduct {
  const { args, levels, last } = invocation;
  if (levels.some((level) => usesAny(level, level.entry.hides)) || mayHideCommand(last, args)) return "hides";
  const script = scriptConduct(last);
  if (script !== "reads") return script;
  const reads = hasAny(last, last.entry.readsWith) || (last.entry.reads && operandsRead(last));
  return reads && levels.every(optionsRead) && !isPathUnsure(invocation) ? "reads" : "changes";
}
