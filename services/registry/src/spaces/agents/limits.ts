import { create, equals } from "@bufbuild/protobuf";
import {
  type AgentDefinition,
  BudgetLimitsSchema,
  budgetInput,
  type Hook,
  HookSchema,
  Mode,
  modeInput,
  type Rule,
  type RuleInput,
  RuleSchema,
  ruleOf,
  rulesInput,
  strictest,
  type ToolDefinition,
} from "@watchbill/protocol";
import { z } from "zod";
import { hooksInput, readHooks } from "../hooks/hooks.ts";
import type { Fields } from "../source/fields.ts";
import { anyCase, listOf, numeric, numerics, text } from "../source/scalars.ts";
import { readBlocked } from "./blocked.ts";

/** The restrictions that both a space and an agent can set. */
export interface Limits {
  mode: Mode;
  budget?: z.output<typeof budgetInput>;
  maxIterations?: number;
  blockedTools: string[];
  hooks: Hook[];
  rules: Rule[];
}

/** What it takes to check restrictions. */
export interface Knowledge {
  available: ToolDefinition[];
  /** Says what is wrong with a rule. The gate has the evaluator. */
  checkRule?(rule: RuleInput): string | undefined;
}

export const NO_LIMITS: Limits = { mode: Mode.UNSPECIFIED, blockedTools: [], hooks: [], rules: [] };

const iterations = numeric(z.int().min(1).max(1_000_000));

export const limitFields = {
  blockedTools: listOf(text),
  disallowedTools: listOf(text),
  hooks: hooksInput,
  rules: rulesInput,
  mode: anyCase(modeInput),
  permissionMode: z.enum(["plan", "default", "acceptEdits", "auto", "dontAsk", "bypassPermissions"]),
  budget: numerics(budgetInput),
  maxIterations: iterations,
  maxTurns: iterations,
};

/** Claude Code's other modes loosen, which only the deployment can do. */
const PERMISSION_MODES: Record<string, Mode> = {
  plan: Mode.PROPOSE,
  default: Mode.APPROVE,
  dontAsk: Mode.APPROVE,
};

function least(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined || b === undefined ? (a ?? b) : Math.min(a, b);
}

export function readLimits(
  given: Partial<z.output<z.ZodObject<typeof limitFields>>>,
  { available, checkRule }: Knowledge,
  fields: Fields,
): Limits {
  return {
    mode: strictest<Mode>(
      given.mode ?? Mode.UNSPECIFIED,
      PERMISSION_MODES[given.permissionMode ?? ""] ?? Mode.UNSPECIFIED,
    ),
    budget: given.budget,
    maxIterations: least(given.maxIterations, given.maxTurns),
    blockedTools: readBlocked(given, available, fields),
    hooks: readHooks(given.hooks ?? [], available, fields),
    rules: (given.rules ?? []).map((rule, index) => {
      const loosens =
        rule.verdict === "allow" && "only the deployment's rules can allow. Move it to watchbill.yaml.";
      const problem = loosens || checkRule?.(rule);
      if (problem) throw fields.refusal(["rules", index], problem);
      return ruleOf(rule);
    }),
  };
}

/** Neither can loosen the other. */
export function bothLimits(a: Limits, b: Limits): Limits {
  const budget = a.budget || b.budget ? { ...a.budget, ...b.budget } : undefined;
  for (const key of Object.keys(budget ?? {}) as (keyof NonNullable<Limits["budget"]>)[])
    if (budget) budget[key] = least(a.budget?.[key], b.budget?.[key]);
  return {
    mode: strictest(a.mode, b.mode),
    budget,
    maxIterations: least(a.maxIterations, b.maxIterations),
    blockedTools: [...new Set([...a.blockedTools, ...b.blockedTools])],
    hooks: [...a.hooks, ...b.hooks],
    rules: [...a.rules, ...b.rules.filter((rule) => !a.rules.some((had) => equals(RuleSchema, had, rule)))],
  };
}

/** What a space imposes on all its agents, and the files that its hooks need. */
export interface Bounds {
  limits: Limits;
  bundle: string;
}

/** An earlier definition under its space's restrictions of today. Doing this twice changes nothing more. */
export function withinBounds(agent: AgentDefinition, bounds: Bounds | undefined): AgentDefinition {
  if (!bounds) return agent;
  const hooks = bounds.limits.hooks.filter(
    (hook) => !agent.hooks.some((had) => equals(HookSchema, had, hook)),
  );
  const { $typeName: _, ...budget } = agent.budget ?? create(BudgetLimitsSchema);
  const both = bothLimits({ ...agent, budget: agent.budget && budget }, { ...bounds.limits, hooks });
  const narrowed = both.budget && create(BudgetLimitsSchema, both.budget);
  const maxIterations = both.maxIterations ?? agent.maxIterations;
  return { ...agent, ...both, maxIterations, budget: narrowed, bundle: bounds.bundle || agent.bundle };
}
