import type { Findings } from "./findings.ts";
import { hasAny, type Invocation, isListed, type Level, parseInvocation, valuesOf } from "./invocation.ts";
import { dangerOf } from "./pattern.ts";
import { conductOf } from "./reads.ts";
import { noteArithmetic, noteSetting } from "./variables.ts";
import { isKnown, maySplit, NAMES, TEXT, WORDS } from "./word.ts";

const SYSTEM_PROGRAM = /^((\/usr(\/local)?)?\/s?bin\/)?[^/]+$/;
/** What dash and its kind read differently from bash, in ways that start other commands. */
const BASH_ONLY = /&>|\$['[]|(?<!\$)\(\(|\[\[/;

interface Context {
  found: Findings;
  /** The name is that of a function, whose body has been judged. */
  isFunction?: boolean;
  /** A here-document or here-string. */
  input: string | undefined;
  noteScript(source: string, isBash: boolean): void;
}

function noteSource(source: string, { found, noteScript }: Context, isBash = false): void {
  const known = isKnown(source);
  found.runsInput ||= !known;
  if (!known || (!isBash && BASH_ONLY.test(source))) found.noteOpaque();
  noteScript(source, isBash && known);
}

/** Opaque even when the input is known, since one of its commands can consume the lines that follow. */
function noteShellOnInput(context: Context): void {
  context.found.runsInput = true;
  context.found.noteOpaque();
  if (context.input) noteSource(context.input, { ...context, input: undefined });
}

function withInputWords(command: string[], level: Level): string[] {
  const { placeholders } = level.entry;
  if (!hasAny(level, placeholders)) return [...command, WORDS];
  const mark = valuesOf(level, placeholders).at(-1) ?? "{}";
  return command.map((word) => (isKnown(mark) ? word.replaceAll(mark, TEXT) : TEXT));
}

function noteWrapped(level: Level, context: Context): void {
  const { entry, operands, wild, unlisted } = level;
  const { found } = context;
  let start = entry.skip;
  while (entry.exports && operands[start]?.includes("=")) noteSetting(found, operands[start++] ?? "", true);
  if (wild || unlisted || operands.slice(0, start).some(maySplit)) found.noteOpaque();
  const command = operands.slice(start);
  if (command.length === 0) {
    if (entry.elseShell && !hasAny(level, entry.scripts)) noteShellOnInput(context);
  } else if (entry.runs === "script" && !hasAny(level, entry.direct)) {
    noteSource(command.join(" "), context, entry.dialect === "bash");
  } else noteCommand(entry.placeholders.length > 0 ? withInputWords(command, level) : command, context);
}

function noteShell({ entry, options, operands, wild, unlisted }: Level, context: Context): void {
  const [script] = operands;
  if (!options.has("-c") || script === undefined) noteShellOnInput(context);
  else noteSource(script, context, entry.dialect === "bash");
  if (wild || unlisted || script?.startsWith("+") || entry.dialect === "other") context.found.noteOpaque();
}

function noteInterpreter(level: Level, { found }: Context): void {
  const [file] = level.operands;
  if (hasAny(level, level.entry.direct) || hasAny(level, level.entry.hides)) return;
  if (level.wild || file === undefined || file === "-" || file.startsWith("/dev/")) {
    found.runsInput = true;
    found.noteOpaque();
  }
}

function noteVariables(level: Level, { found }: Context): void {
  const { entry, operands, options } = level;
  for (const name of valuesOf(level, entry.setsWith)) noteSetting(found, name, false);
  if (entry.sets) for (const word of operands) noteSetting(found, word, entry.exports || options.has("-x"));
  if (entry.calculates) for (const value of operands) noteArithmetic(found, { value });
}

function noteInner({ levels, last }: Invocation, context: Context): void {
  const { entry, embedded, operands } = last;
  noteVariables(last, context);
  for (const level of levels)
    for (const source of valuesOf(level, level.entry.scripts)) noteSource(source, context);
  for (const command of embedded)
    noteCommand(
      command.map((word) => word.replaceAll("{}", NAMES)),
      context,
    );
  if (!entry.runs || hasAny(last, entry.readsWith)) return;
  if (entry.runs === "shell") noteShell(last, context);
  else if (entry.runs === "code") noteInterpreter(last, context);
  else if (entry.runs === "handler") noteSource(operands.length > 1 ? (operands[0] ?? "") : "", context);
  else noteWrapped(last, context);
}

/** Judges one command, and then every command that it is told to run. */
export function noteCommand(words: string[], context: Context): void {
  const { found, isFunction } = context;
  const [program] = words;
  if (program === undefined) return;
  found.budget.enter();
  found.budget.spend(words.reduce((sum, word) => sum + word.length + 1, 0));
  const invocation = parseInvocation(words, found.lookUp);
  found.invocations.push(invocation);
  found.downloads ||= invocation.last.entry.downloads;
  const asksVersion = words.length === 2 && words[1] === "--version" && isListed(invocation);
  const conduct = isFunction || asksVersion ? "reads" : conductOf(invocation);
  if (conduct === "hides" || !isKnown(invocation.name) || maySplit(program)) found.noteOpaque();
  // A program in any other folder only shares its name with the one in the table.
  if (conduct !== "reads" || !SYSTEM_PROGRAM.test(program)) found.noteChange(dangerOf(invocation));
  if (!asksVersion) noteInner(invocation, isFunction ? { ...context, isFunction: false } : context);
  found.budget.leave();
}
