import type {
  AndOr,
  CommandExpansionPart,
  ParameterExpansionPart,
  PipelineNode,
  Word,
  WordPart,
} from "unbash";
import { BRACE_MARKS, expandBraces } from "./braces.ts";
import type { Budget } from "./limits.ts";
import { PICKS_LINES, PRINTS_INTEGER, PRINTS_NAMES } from "./programs/outputs.ts";
import { NAMES, NUMBER, RESERVED, TEXT, WORDS } from "./word.ts";

/** The value of a variable, where it is known. */
export type Lookup = (name: string) => string | undefined;

const BREAK = "\ufde3";
/** Keeps "" from vanishing as an empty variable does. */
const QUOTED = "\ufde4";

function sourceOf(node: PipelineNode | AndOr | undefined): string {
  return node?.type === "Command" ? [node.name, ...node.args].map((word) => word?.text).join(" ") : "";
}

function outputOf({ script }: CommandExpansionPart): string {
  const only = script?.commands.length === 1 ? script.commands[0]?.command : undefined;
  const stages = (only?.type === "Pipeline" ? only.commands : [only]).map(sourceOf);
  const printer = stages.findLast((stage) => !PICKS_LINES.test(stage)) ?? "";
  return PRINTS_INTEGER.test(printer) ? NUMBER : PRINTS_NAMES.test(printer) ? NAMES : TEXT;
}

function variable(name: string, lookup: Lookup): string {
  if (name === "@") return WORDS;
  return /^[?#$]$/.test(name) ? NUMBER : (lookup(name) ?? TEXT);
}

function parameter(part: ParameterExpansionPart, lookup: Lookup): string {
  if (part.prefix === "#") return NUMBER;
  if (part.prefix || part.index || part.operation) return part.text.includes("@") ? WORDS : TEXT;
  return variable(part.parameter, lookup);
}

/** What a part stands for where nothing is split or globbed. */
function plain(part: WordPart, lookup: Lookup): string {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
      return part.value;
    case "AnsiCQuoted":
      return RESERVED.test(part.value) ? TEXT : part.value;
    case "DoubleQuoted":
    case "LocaleString":
      return joinParts(part.parts, lookup);
    case "SimpleExpansion":
      return variable(part.text.slice(1), lookup);
    case "ParameterExpansion":
      return parameter(part, lookup);
    case "ArithmeticExpansion":
      return NUMBER;
    case "CommandExpansion":
      return outputOf(part);
    case "ProcessSubstitution":
      return `/dev/fd/${NUMBER}`;
    default:
      return part.parts ? joinParts(part.parts, lookup) : part.text;
  }
}

export function joinParts(parts: readonly WordPart[], lookup: Lookup): string {
  return parts.reduce((text, part) => text + plain(part, lookup), "");
}

/** The one string that a word gives in an assignment, a here-string or [[ ]]. */
export function expandText(word: Pick<Word, "parts" | "value">, lookup: Lookup): string {
  return word.parts ? joinParts(word.parts, lookup) : word.value;
}

function markUnquoted(text: string): string {
  return text.replace(/\\(.)|[{,}*?]|\[(?=[^[]*\])[^\],{}]*\]?/gs, (found, escaped?: string) =>
    escaped === "\n" ? "" : (escaped ?? BRACE_MARKS[found] ?? NAMES),
  );
}

function marked(part: WordPart, lookup: Lookup): string {
  switch (part.type) {
    case "Literal":
      return markUnquoted(part.text);
    case "BraceExpansion":
      if (!part.parts) return markUnquoted(part.text);
      return `${BRACE_MARKS["{"]}${part.parts.map((inner) => marked(inner, lookup)).join("")}${BRACE_MARKS["}"]}`;
    case "Glob":
    case "ExtendedGlob":
      return /[$`]/.test(part.text) ? WORDS : NAMES;
    case "SimpleExpansion":
    case "ParameterExpansion":
    case "CommandExpansion":
      return plain(part, lookup)
        .replaceAll(TEXT, WORDS)
        .replace(/[[(].*/s, WORDS)
        .replace(/[*?]/g, NAMES)
        .replace(/[ \t\n]+/g, BREAK);
    default:
      return plain(part, lookup) + QUOTED;
  }
}

/** The arguments that a word becomes. */
export function expandWord(word: Word, lookup: Lookup, budget: Budget): string[] {
  const { parts } = word;
  if (!parts && !word.text.includes("{")) return [word.value];
  // Braces go first, so $a{b,c} names the variables ab and ac.
  const known = parts?.some(({ type }) => type === "BraceExpansion") ? () => undefined : lookup;
  const text = parts ? parts.map((part) => marked(part, known)).join("") : markUnquoted(word.text);
  return expandBraces(text, budget)
    .flatMap((each) => each.split(BREAK))
    .filter((field) => field !== "")
    .map((field) => field.replaceAll(QUOTED, ""));
}
