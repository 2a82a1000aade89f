import { create } from "@bufbuild/protobuf";
import { addSpend, NO_SPEND, narrow, type RunState } from "@watchbill/journal";
import {
  type AgentDefinition,
  type Budget,
  BudgetSchema,
  type Failure,
  failure,
  required,
  type Spend,
  type Usage,
} from "@watchbill/protocol";
import type { Price } from "../models/index.ts";
import { startsChild } from "./persona.ts";
import { nextRequest } from "./size.ts";
import type { Terms } from "./terms.ts";

export interface Pair {
  caller: AgentDefinition;
  child: AgentDefinition;
}

export interface Reservation {
  reserved: Spend;
  outputTokensMax: number;
}

/** A reply with less room than this could say nothing useful. */
const OUTPUT_TOKENS_MIN = 64;
/** A call that is lost costs its whole reservation, so one reply may not stake all that is left. */
const REPLY_SHARE = 1 / 3;
const MILLION = 1_000_000;

export function budgetOf(run: RunState): Budget {
  return required(run.started.budget, "budget");
}

/** What is neither spent nor in the hands of a child. */
function remaining(run: RunState): Spend {
  let left = addSpend(budgetOf(run).allowance ?? NO_SPEND, run.spent, -1);
  for (const { delegated, outcome } of run.calls) {
    if (delegated && !outcome) left = addSpend(addSpend(left, delegated.budget?.allowance, -1), { runs: -1 });
  }
  return left;
}

function exceeded(what: string, limit: string): Failure {
  return failure(
    "BUDGET_EXCEEDED",
    `The budget has too few ${what} left for another model call. Raise ${limit}.`,
  );
}

/** Sets aside the worst case of the next model call, with its reply clamped to what the run can afford. */
export function reserve(
  run: RunState,
  { tariff, outputTokensMax }: Terms,
  note: string,
): Reservation | { refused: Failure } {
  // No token is shorter than a byte.
  const { tokens, bytes } = nextRequest(run, note);
  const input = tokens + bytes;
  const price = tariff(input);
  if (!price && budgetOf(run).costRequired) {
    const remedy = "Give its price under models.prices in watchbill.yaml, or leave out maxCostUsd.";
    return {
      refused: failure("BUDGET_EXCEEDED", `A dollar budget cannot bind a model of unknown price. ${remedy}`),
    };
  }
  const left = remaining(run);
  if (left.turns < 1) return { refused: exceeded("turns", "maxTurns") };

  const byTokens = left.tokens - input;
  if (byTokens < OUTPUT_TOKENS_MIN) return { refused: exceeded("tokens", "maxTokens") };

  const inputUsd = price
    ? (input * Math.max(price.inputUsd, price.cacheWriteUsd, price.cacheReadUsd)) / MILLION
    : 0;
  const perTokenUsd = (price?.outputUsd ?? 0) / MILLION;
  const spareUsd = left.costUsd - inputUsd;
  if (spareUsd < perTokenUsd * OUTPUT_TOKENS_MIN) return { refused: exceeded("dollars", "maxCostUsd") };

  const affordable = Math.min(byTokens, perTokenUsd ? spareUsd / perTokenUsd : byTokens);
  const output = Math.floor(Math.min(outputTokensMax, Math.max(OUTPUT_TOKENS_MIN, affordable * REPLY_SHARE)));
  const reserved = addSpend(NO_SPEND, { tokens: input + output, costUsd: inputUsd + output * perTokenUsd });
  return { reserved, outputTokensMax: output };
}

export function costOf(usage: Usage, price: Price): number {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = usage;
  const micros =
    (inputTokens - cacheReadTokens - cacheWriteTokens) * price.inputUsd +
    cacheReadTokens * price.cacheReadUsd +
    cacheWriteTokens * price.cacheWriteUsd +
    outputTokens * price.outputUsd;
  return micros / MILLION;
}

/** One child's share of what is left. The turn's children get equal shares, and the parent keeps one too. */
export function slice(run: RunState, { caller, child }: Pair, nowMs: number): Budget | { refused: string } {
  const budget = budgetOf(run);
  const left = remaining(run);
  const open = run.calls.filter(({ use, outcome }) => startsChild(caller, use.name) && !outcome);
  const unserved = open.filter(({ delegated }) => !delegated).length;

  if (budget.depth < 1) return { refused: "the tree is as deep as maxDepth allows" };
  if (run.children.length + open.length - unserved >= budget.children) {
    return { refused: `this run has had the ${budget.children} children that maxChildren allows` };
  }
  if (left.runs < 1) return { refused: "this run's share of maxRuns is used up" };

  const shares = unserved + 1;
  if (left.turns < shares) return { refused: "too little of this run's share of maxTurns is left" };
  const allowance = {
    turns: Math.floor(left.turns / shares),
    tokens: Math.floor(left.tokens / shares),
    costUsd: left.costUsd / shares,
    runs: Math.max(1, Math.floor(left.runs / unserved)) - 1,
  };
  const { deadlineMs, children, costRequired } = budget;
  const share = create(BudgetSchema, {
    allowance,
    deadlineMs,
    children,
    costRequired,
    depth: budget.depth - 1,
  });
  return narrow(share, child.budget, nowMs);
}
