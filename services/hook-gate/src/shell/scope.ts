import type { AndOr, For, PipelineNode } from "unbash";
import { expandText, expandWord, type Lookup } from "./expand.ts";
import type { Findings } from "./findings.ts";
import { isInteger, mayHideOption, NAMES, NUMBER, TEXT } from "./word.ts";

const BINDINGS_MAX = 64;

/** What is certain to have been defined by the time that a part runs. */
export interface Scope {
  found: Findings;
  lookup: Lookup;
  /** False for a variable that an earlier walk saw change. */
  trusts(name: string): boolean;
  functions: readonly string[];
  /** The function whose body this is. */
  within?: string;
  bindings: number;
}

/** A new shell may or may not inherit a variable, so none is known in it. */
export function newScope(found: Findings): Scope {
  return { found, lookup: () => undefined, trusts: () => false, functions: [], bindings: 0 };
}

export function withVariables(scope: Scope, values: Lookup): Scope {
  if (scope.bindings >= BINDINGS_MAX) return scope;
  const lookup: Lookup = (name) => {
    const value = values(name);
    if (value === undefined || !scope.trusts(name)) return scope.lookup(name);
    scope.found.resolved.add(name);
    scope.found.budget.spend(value.length);
    return value;
  };
  return { ...scope, lookup, bindings: scope.bindings + 1 };
}

export function withVariable(scope: Scope, name: string, value: string): Scope {
  return withVariables(scope, (asked) => (asked === name ? value : undefined));
}

/** The scope of whatever runs only after this command. */
export function scopeAfter(node: PipelineNode | AndOr | undefined, scope: Scope): Scope {
  if (node?.type === "AndOr") return scopeAfter(node.commands[0], scope);
  if (node?.type === "Function" && scope.functions.length < BINDINGS_MAX)
    return { ...scope, functions: [...scope.functions, node.name.text] };
  if (node?.type !== "Command" || node.name) return scope;
  return node.prefix.reduce(
    (before, each) =>
      each.type === "Assignment" && each.value.type === "Word" && !each.append && !each.index
        ? withVariable(before, each.name, expandText(each.value, before.lookup))
        : before,
    scope,
  );
}

/** One word that covers every value of a loop's variable. */
export function loopValue(wordlist: For["wordlist"], { lookup, found }: Scope): string {
  const values = wordlist?.flatMap((word) => expandWord(word, lookup, found.budget)) ?? [TEXT];
  if (values.length === 1) return values[0] ?? TEXT;
  if (values.every((value) => value !== "" && isInteger(value))) return NUMBER;
  return values.some((value) => mayHideOption(value) || /^-|^$|\s/.test(value)) ? TEXT : NAMES;
}
