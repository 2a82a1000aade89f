import { type CelInput, type CelResult, celEnv, isCelError, parse, plan } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import type { JsonObject, JsonValue } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { messageOf, type Rule, type RuleExample, type RuleInput } from "@watchbill/protocol";
import { LRUCache } from "lru-cache";
import { readShell } from "../shell/index.ts";

/** What a rule can ask about a call. */
export interface Facts extends Required<Omit<RuleExample, "args" | "now" | "effect" | "mode">> {
  args: JsonObject;
  effect: string;
  mode: string;
  nowMs: number;
  /** Every command that a shell would run, as its words. */
  commands: string[][];
}

export type Bindings = Record<string, CelInput>;

const TYPE_NAMES = [
  "int",
  "uint",
  "double",
  "bool",
  "string",
  "bytes",
  "list",
  "map",
  "null_type",
  "type",
  "google",
];
const environment = celEnv({ funcs: strings });

const programs = new LRUCache<string, (bindings: Bindings) => CelResult>({
  max: 10_000,
  memoMethod: (source) => plan(environment, parse(source)),
});

function toCel(value: JsonValue): CelInput {
  if (Array.isArray(value)) return value.map(toCel);
  if (typeof value !== "object" || value === null) return value;
  return new Map(Object.entries(value).map(([key, inner]) => [key, toCel(inner)]));
}

export function bind({ args, nowMs, ...rest }: Facts): Bindings {
  return { ...rest, args: toCel(args), now: timestampFromMs(nowMs) };
}

/** Whether a rule matches, or why that cannot be told. */
export function evaluate({ when }: Pick<Rule, "when">, bindings: Bindings): boolean | { error: string } {
  try {
    const result = programs.memo(when)(bindings);
    if (typeof result === "boolean") return result;
    return { error: isCelError(result) ? result.message : "it gives neither true nor false" };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

function factsOf({ now, args = {}, ...given }: RuleExample): Facts {
  const empty = {
    agent: "",
    space: "",
    lineage: [],
    requester: "",
    tool: "",
    resource: "",
    operation: "",
    effect: "",
    mode: "",
  };
  const commands = typeof args.command === "string" ? readShell(args.command).commands : [];
  return { ...empty, ...given, args, commands, nowMs: now ? Date.parse(now) : 0 };
}

/** A misspelt name in a branch that no example reaches would otherwise deny calls only once it is live. */
function unknownName(source: string): string | undefined {
  const known = new Set([...Object.keys(bind(factsOf({}))), ...TYPE_NAMES]);
  const used: string[] = [];
  JSON.stringify(parse(source).expr, (_key, node) => {
    if (node?.case === "identExpr") used.push(node.value.name);
    if (node?.case === "comprehensionExpr")
      known.add(node.value.iterVar).add(node.value.iterVar2).add(node.value.accuVar);
    return typeof node === "bigint" ? undefined : node;
  });
  return used.find((name) => !known.has(name));
}

/** What is wrong with a rule, going by its text and its examples. */
export function checkRule(rule: RuleInput): string | undefined {
  try {
    const unknown = unknownName(rule.when);
    if (unknown) return `"when" uses ${unknown}, which is not a variable. See docs/policy.md for the list.`;
  } catch (error) {
    return `"when" is not valid CEL (${messageOf(error)}). Correct it.`;
  }
  for (const [kind, wanted] of [
    ["match", true],
    ["noMatch", false],
  ] as const) {
    for (const [index, example] of (rule.examples?.[kind] ?? []).entries()) {
      const result = evaluate(rule, bind(factsOf(example)));
      if (result === wanted) continue;
      const what =
        typeof result === "object"
          ? `fails on it (${result.error})`
          : result
            ? "matches it"
            : "does not match it";
      return `examples.${kind}[${index}]: the rule ${what}. Correct the rule or the example.`;
    }
  }
  return undefined;
}
