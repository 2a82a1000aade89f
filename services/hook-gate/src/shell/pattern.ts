import { posix } from "node:path";
import { type Invocation, isListed, isPathUnsure, parseInvocation } from "./invocation.ts";
import { DANGERS, SAME_ACTS } from "./programs/acts.ts";
import { couldBe, NAMES } from "./word.ts";

export type Match = "yes" | "maybe" | "no";

const PATTERNS_KEPT_MAX = 4096;
const parsed = new Map<string, Invocation[]>();

function anyOf<T>(items: readonly T[], match: (item: T) => Match): Match {
  let best: Match = "no";
  for (const item of items) {
    const result = match(item);
    if (result === "yes") return result;
    if (result === "maybe") best = result;
  }
  return best;
}

function allOf(results: Match[]): Match {
  return results.includes("no") ? "no" : results.includes("maybe") ? "maybe" : "yes";
}

/** The commands that a pattern stands for. git_cherry_pick may be a program, or either kind of subcommand. */
function formsOf(pattern: string): Invocation[] {
  const known = parsed.get(pattern);
  if (known) return known;
  const text = pattern.trim().replace(/\s+/g, " ").replaceAll("*", NAMES);
  const [head = ""] = text.split(" ", 1);
  const heads = new Set([head, head.replaceAll("_", " "), head.replace("_", " ").replaceAll("_", "-")]);
  const forms = [...heads]
    .map((each) => `${each}${text.slice(head.length)} `)
    .flatMap((each) => {
      const same = SAME_ACTS.filter(([act]) => each.startsWith(`${act} `));
      return [each, ...same.map(([act, other]) => other + each.slice(act.length))];
    })
    .map((each) => parseInvocation(each.trim().split(" ")));
  if (parsed.size >= PATTERNS_KEPT_MAX) parsed.clear();
  parsed.set(pattern, forms);
  return forms;
}

function isNamed(name: string, wanted: string): boolean {
  return name === wanted || (name.startsWith(wanted) && name[wanted.length] === "."); // mkfs.ext4
}

function matchWord(word: string, wanted: string): Match {
  if (word === wanted || (wanted.endsWith("=") && word.startsWith(wanted))) return "yes";
  return couldBe(word, wanted) ? "maybe" : "no";
}

function matchOperand({ last }: Invocation, word: string, wanted: string): Match {
  const { spellings } = last.entry;
  const plain = (text: string): string => {
    // All that is in a folder counts as the folder, and pod/api-0 as a pod.
    const path = text.includes("/") ? posix.normalize(text.replace(/\/\ufdd2$/, "/")) : text;
    return spellings.get(path.split("/", 1)[0] ?? "") ?? path.replace(/(?<=.)\/$/, "");
  };
  return plain(word) === plain(wanted) ? "yes" : matchWord(word, wanted);
}

function matchOption({ levels, last }: Invocation, name: string, wanted: string[]): Match {
  // A file can be named -rf, and then a bare * is that option.
  const absent = last.wild || (last.operands.includes(NAMES) && !last.options.has("--")) ? "maybe" : "no";
  const values = levels.findLast(({ options }) => options.has(name))?.options.get(name);
  if (!values) return absent;
  const found = allOf(wanted.map((value) => anyOf(values, (word) => matchWord(word, value))));
  return found === "no" && levels.some(({ wild }) => wild) ? "maybe" : found;
}

/** For a program that is not in the table: true if only options, and what may be their values, come first. */
function leadsWith({ args }: Invocation, word: string): boolean {
  const before = args.slice(0, Math.max(args.indexOf(word), 0));
  return before.every((each, at) => each.startsWith("-") || /^-[^=]*$/.test(before[at - 1] ?? ""));
}

function matchArguments(actual: Invocation, wanted: Invocation): Match {
  if (!wanted.path.every((command, at) => actual.path[at] === command)) {
    const present = wanted.path.every((command) => actual.args.some((word) => couldBe(word, command)));
    return isPathUnsure(actual) && (present || actual.levels.some(({ wild }) => wild)) ? "maybe" : "no";
  }
  const { operands } = wanted.last;
  return allOf([
    ...wanted.levels.flatMap(({ options }) => [...options].map((option) => matchOption(actual, ...option))),
    ...operands.map((each) => anyOf(actual.last.operands, (word) => matchOperand(actual, word, each))),
    isListed(actual) || leadsWith(actual, operands[0] ?? "") ? "yes" : "maybe",
  ]);
}

function matchForm(actual: Invocation, wanted: Invocation): Match {
  if (isNamed(actual.name, wanted.name)) return matchArguments(actual, wanted);
  if (isListed(actual)) return "no";
  // A program that is not in the table may be a wrapper.
  const at = actual.args.findIndex((word) => word === wanted.name || word.endsWith(`/${wanted.name}`));
  return at >= 0 && matchArguments(parseInvocation(actual.args.slice(at)), wanted) !== "no" ? "maybe" : "no";
}

export function matchPattern(invocations: readonly Invocation[], pattern: string): Match {
  return anyOf(formsOf(pattern), (wanted) => anyOf(invocations, (actual) => matchForm(actual, wanted)));
}

const dangersByProgram = new Map<string, { pattern: string; why: string; unless?: string }[]>();
for (const { patterns, ...danger } of DANGERS)
  for (const pattern of patterns) {
    const [program = ""] = pattern.split(" ", 1);
    dangersByProgram.set(program, [...(dangersByProgram.get(program) ?? []), { ...danger, pattern }]);
  }

export function dangerOf(invocation: Invocation): string | undefined {
  let possible: string | undefined;
  for (const { pattern, why, unless } of dangersByProgram.get(invocation.name.split(".", 1)[0] ?? "") ?? []) {
    const match = matchPattern([invocation], pattern);
    if (match === "no" || (unless && matchPattern([invocation], unless) === "yes")) continue;
    if (match === "yes") return `${why} (${pattern})`;
    possible ??= `has a word that cannot be read, so perhaps ${why} (${pattern})`;
  }
  return possible;
}
