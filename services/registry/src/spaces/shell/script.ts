import { type HereDoc, parse, type SyntaxNode } from "unbash";
import { findEvaluation } from "./evaluation.ts";
import { childrenOf, indexOfMark, MARK, markOf, nodesOf } from "./marks.ts";

export class ScriptError extends Error {}

interface Edit {
  pos: number;
  end: number;
  text: string;
}

/** What goes before and after `${VARIABLE}` to keep it one word, and how to write a literal "$" before it. */
const QUOTINGS = {
  bare: { open: '"', close: '"', dollar: "\\$" },
  double: { open: "", close: "", dollar: "\\$" },
  single: { open: `'"`, close: `"'`, dollar: "$" },
  ansi: { open: `'"`, close: `"$'`, dollar: "$" },
};

type Quoting = keyof typeof QUOTINGS;

const QUOTING_WITHIN: Partial<Record<SyntaxNode["type"], Quoting>> = {
  Script: "bare",
  DoubleQuoted: "double",
  LocaleString: "double",
  HereDocBody: "double",
  SingleQuoted: "single",
  AnsiCQuoted: "ansi",
};

const TEXT_NODES = [
  "Word",
  "Literal",
  "SingleQuoted",
  "AnsiCQuoted",
  "HereDocBody",
  "BraceExpansion",
  "ExtendedGlob",
];
const LEAD_AND_MARK = new RegExp(`(\\\\*)(\\$?)(${MARK.source})|\\\\+`, "g");

export function variableOf(index: number): string {
  return `WATCHBILL_ARG_${index + 1}`;
}

function fill(text: string, quoting: Quoting): string {
  const { open, close, dollar } = QUOTINGS[quoting];
  return text.replace(LEAD_AND_MARK, (whole, backslashes: string, sign: string, mark?: string) => {
    if (!mark) return whole;
    const escapes = quoting !== "single" && backslashes.length % 2 === 1;
    if (escapes && !sign)
      throw new ScriptError("a backslash stands before a placeholder. Remove it, or double it.");
    return `${backslashes}${sign && !escapes ? dollar : sign}${open}\${${variableOf(indexOfMark(mark))}}${close}`;
  });
}

/** Nothing expands in a quoted here-document, so it becomes an unquoted one with its text escaped. */
function unquoteHereDoc({ delimiter, body }: HereDoc): Edit[] {
  if (!delimiter || !/^\w[\w-]*$/.test(delimiter.value))
    throw new ScriptError(
      "a placeholder is in a here-document with an unusual delimiter. Use a word such as EOF.",
    );
  return [
    { pos: delimiter.pos, end: delimiter.end, text: delimiter.value },
    { pos: body.pos, end: body.end, text: fill(body.text.replace(/[\\$`]/g, "\\$&"), "double") },
  ];
}

function editsOf(node: SyntaxNode, outer: Quoting, source: string): Edit[] {
  // Such a script's positions refer to its text without the escapes.
  if (node.type === "Script" && node.source !== undefined) {
    if (!MARK.test(node.source)) return [];
    throw new ScriptError("a placeholder is between backticks that hold escapes. Use $(…) instead.");
  }
  if (node.type === "HereDoc" && node.delimiter?.quoted && MARK.test(node.body.text))
    return unquoteHereDoc(node);

  const quoting = QUOTING_WITHIN[node.type] ?? outer;
  const children = childrenOf(node);
  const text = source.slice(node.pos, node.end);
  if (children.length === 0)
    return TEXT_NODES.includes(node.type) && MARK.test(text)
      ? [{ pos: node.pos, end: node.end, text: fill(text, quoting) }]
      : [];
  const edits = children.flatMap((child) => editsOf(child, quoting, source));
  if (node.type !== "CommandExpansion" || !text.startsWith("`")) return edits;
  // Backticks strip one level of escapes from what they hold.
  return edits.map((edit) => ({ ...edit, text: edit.text.replaceAll("\\", "\\\\") }));
}

/**
 * Bash source in which each `{{name}}` reads the variable of that name's position, as one piece of data.
 * Throws ScriptError where that cannot be done.
 */
export function compileScript(command: string, names: string[]): string {
  if (MARK.test(command))
    throw new ScriptError("holds a private-use character (U+F700 to U+F7FF). Remove it.");
  const source = command.replace(/\{\{ *([\w-]+) *\}\}/g, (whole, name) =>
    names.includes(name) ? markOf(names.indexOf(name)) : whole,
  );
  const restore = (text: string): string =>
    text.replace(new RegExp(MARK, "g"), (mark) => `{{${names[indexOfMark(mark)]}}}`);

  const tree = parse(source);
  const [error] = nodesOf(tree).flatMap((node) => (node.type === "Script" ? (node.errors ?? []) : []));
  if (error) throw new ScriptError(`is not valid bash (${restore(error.message)}). Correct it.`);
  const evaluation = findEvaluation(tree, source);
  if (evaluation) throw new ScriptError(restore(evaluation));

  const script = editsOf(tree, "bare", source)
    .sort((a, b) => b.pos - a.pos)
    .reduce((text, edit) => text.slice(0, edit.pos) + edit.text + text.slice(edit.end), source);
  const left = script.split("\n").find((line) => MARK.test(line.replace(/(^|\s)#.*/, "")));
  if (left !== undefined)
    throw new ScriptError(
      `a placeholder stands where bash takes no value: ${restore(left.trim())}. Move it into an argument.`,
    );
  return restore(script);
}
