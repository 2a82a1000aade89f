import { type CelInput, type CelResult, celEnv, isCelError, parse, plan } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import type { JsonObject, JsonValue } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { EFFECTS, MODES, messageOf, type Rule, type RuleExample, type RuleInput } from "@watchbill/protocol";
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

const VOCABULARY: Record<string, object> = { effect: EFFECTS, mode: MODES };

/** A slip in a branch that no example reaches would otherwise show only once the rule is live. */
function slipIn(source: string): string | undefined {
  const known = new Set([...Object.keys(bind(factsOf({}))), ...TYPE_NAMES]);
  const [names, slips]: [string[], string[]] = [[], []];
  JSON.stringify(parse(source).expr, (_key, node) => {
    if (node?.case === "identExpr") names.push(node.value.name);
    if (node?.case === "comprehensionExpr")
      known.add(node.value.iterVar).add(node.value.iterVar2).add(node.value.accuVar);
    const called = node?.case === "callExpr" ? node.value.function : "";
    if (/^[a-z]\w*$/i.test(called) && called !== "dyn" && !environment.funcs.find(called))
      slips.push(`calls ${called}, which is not a function`);
    return typeof node === "bigint" ? undefined : node;
  });
  for (const [, name = "", word = ""] of source.matchAll(/(?<![\w.])(effect|mode) *[!=]= *["'](\w*)["']/g)) {
    if (!Object.hasOwn(VOCABULARY[name] ?? {}, word))
      slips.push(`compares ${name} with "${word}", which it never is`);
  }
  const unknown = names.find((name) => !known.has(name));
  return unknown ? `uses ${unknown}, which is not a variable` : slips[0];
}

/** What is wrong with a rule, going by its text and its examples. */
export function checkRule(rule: RuleInput): string | undefined {
  try {
    const slip = slipIn(rule.when);
    if (slip) return `"when" ${slip}. See docs/policy.md.`;
  } catch (error) {
    return `"when" is not valid CEL (${messageOf(error)}). Correct it.`;
  }
  const onNothing = evaluate(rule, bind(factsOf({})));
  if (
    typeof onNothing === "object" &&
    !/not found|no such key|out of (bounds|range)/i.test(onNothing.error)
  ) {
    return `"when" cannot be evaluated: ${onNothing.error}. Correct it.`;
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
