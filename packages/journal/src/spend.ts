import { create } from "@bufbuild/protobuf";
import {
  type Budget,
  type BudgetLimits,
  BudgetSchema,
  type Spend,
  SpendSchema,
  type Usage,
  UsageSchema,
} from "@watchbill/protocol";

export const NO_SPEND: Spend = create(SpendSchema);
export const NO_USAGE: Usage = create(UsageSchema, { costUsd: 0 });

export function addSpend(base: Spend, more: Partial<Spend> = {}, times = 1): Spend {
  return {
    ...base,
    turns: base.turns + times * (more.turns ?? 0),
    tokens: base.tokens + times * (more.tokens ?? 0),
    costUsd: base.costUsd + times * (more.costUsd ?? 0),
    runs: base.runs + times * (more.runs ?? 0),
  };
}

/** A sum with one unknown cost in it is unknown. */
export function addUsage(base: Usage, more: Usage = NO_USAGE): Usage {
  return {
    ...base,
    inputTokens: base.inputTokens + more.inputTokens,
    outputTokens: base.outputTokens + more.outputTokens,
    cacheReadTokens: base.cacheReadTokens + more.cacheReadTokens,
    cacheWriteTokens: base.cacheWriteTokens + more.cacheWriteTokens,
    costUsd:
      base.costUsd === undefined || more.costUsd === undefined ? undefined : base.costUsd + more.costUsd,
  };
}

/** The budget with each limit lowered to the given one. Nothing is ever raised. */
export function narrow(budget: Budget, limits: Partial<BudgetLimits> = {}, nowMs: number): Budget {
  const lower = (had: number, limit = Number.POSITIVE_INFINITY): number => Math.min(had, limit);
  const { turns, tokens, costUsd, runs } = budget.allowance ?? NO_SPEND;
  return create(BudgetSchema, {
    allowance: {
      turns: lower(turns, limits.maxTurns),
      tokens: lower(tokens, limits.maxTokens),
      costUsd: lower(costUsd, limits.maxCostUsd),
      // maxRuns counts the run itself.
      runs: lower(runs + 1, limits.maxRuns) - 1,
    },
    deadlineMs: lower(budget.deadlineMs, limits.maxSeconds && nowMs + limits.maxSeconds * 1000),
    depth: lower(budget.depth, limits.maxDepth),
    children: lower(budget.children, limits.maxChildren),
    costRequired: budget.costRequired || limits.maxCostUsd !== undefined,
  });
}
