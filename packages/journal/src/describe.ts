import { create } from "@bufbuild/protobuf";
import { traceIdOf } from "@watchbill/platform";
import {
  type Action,
  ActionSchema,
  actionStateName,
  type BudgetLimits,
  effectName,
  type Outcome,
  parentOf,
  parseArguments,
  type Run,
  RunSchema,
  type RunStatus,
  type Started,
  splitName,
} from "@watchbill/protocol";
import { textOf } from "./conversation.ts";
import { type CallState, type RunState, requestAt } from "./state.ts";

const TITLE_LENGTH_MAX = 160;

export function agentOf({ lineage }: Pick<Started, "lineage">): string {
  return lineage.at(-1) ?? "";
}

/** What the user asked of this run, without the conversation that it continues. */
export function requestOf(started: Started): string {
  const asked = started.messages.slice(requestAt(started)).filter(({ role }) => role === "user");
  return asked.map(({ blocks }) => textOf(blocks)).join("\n");
}

export function titleOf(started: Started): string {
  const text =
    started.origin?.title || (started.applies ? `Apply ${started.applies.name}` : requestOf(started));
  return [
    ...text
      .slice(0, 4 * TITLE_LENGTH_MAX)
      .replace(/\s+/g, " ")
      .trim(),
  ]
    .slice(0, TITLE_LENGTH_MAX)
    .join("");
}

export function describeAction(
  { started }: RunState,
  { id, use, effect }: CallState,
  { state, rule, decidedBy }: Pick<Outcome, "state" | "rule" | "decidedBy">,
): Action {
  return create(ActionSchema, {
    id,
    runId: started.id,
    agentId: splitName(agentOf(started)).id,
    tool: use.name,
    arguments: parseArguments(use.arguments).values,
    effect: effectName(effect),
    state: actionStateName(state),
    rule,
    decidedBy: decidedBy || undefined,
  });
}

/** Children finish in any order, and are shown in the order in which they were asked for. */
export function inCallOrder(children: Run[]): Run[] {
  const place = ({ id }: Run): number[] =>
    id
      .slice(id.lastIndexOf("~") + 1)
      .split("-")
      .map(Number);
  return children.toSorted((first, second) => {
    const [[turnA = 0, indexA = 0], [turnB = 0, indexB = 0]] = [place(first), place(second)];
    return turnA - turnB || indexA - indexB;
  });
}

function limitsOf({ budget, atMs }: Started): Omit<BudgetLimits, "$typeName"> | undefined {
  if (!budget?.allowance) return undefined;
  const { turns, tokens, costUsd } = budget.allowance;
  return {
    maxTurns: turns,
    maxTokens: tokens,
    maxCostUsd: costUsd,
    maxSeconds: (budget.deadlineMs - atMs) / 1000,
  };
}

/** The run as callers see it, without the children that are still at work. */
export function describeRun(run: RunState, status: RunStatus): Run {
  const { space, id } = splitName(agentOf(run.started));
  const { labels, origin, requester } = run.started;
  return create(RunSchema, {
    id: run.started.id,
    agentId: id,
    space,
    status,
    text: run.text,
    turns: run.turns,
    traceId: traceIdOf(run.started.traceparent),
    usage: run.usage,
    actions: [...run.actions],
    children: inCallOrder(run.children),
    followUp: run.started.earlier?.id,
    applies: run.started.applies?.id,
    ...(parentOf(run.started.id)
      ? {}
      : { labels, origin, requester, title: titleOf(run.started), budget: limitsOf(run.started) }),
    plan: run.plan,
    commits: [...run.commits],
    patch: run.patch || undefined,
    startedAt: new Date(run.started.atMs).toISOString(),
  });
}
