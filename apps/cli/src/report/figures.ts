import type { Run, Usage } from "@watchbill/sdk";
import { runsOf } from "./history.ts";

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

export function tokensOf(usage: Usage | undefined): number {
  return (usage?.inputTokens ?? 0) + (usage?.outputTokens ?? 0);
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}ms`;
  if (ms < 60_000) return `${(Math.floor(ms / 100) / 10).toFixed(1)}s`;
  const minutes = Math.floor(ms / 60_000);
  const hours = Math.floor(minutes / 60);
  if (hours === 0) return `${minutes}m ${Math.floor(ms / 1000) % 60}s`;
  return hours < 48 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

export function describeUsage(usage: Usage | undefined): string {
  const cost = usage?.costUsd === undefined ? "cost unknown" : `$${usage.costUsd.toFixed(4)}`;
  return `${usage?.inputTokens.toLocaleString("en")} in, ${usage?.outputTokens.toLocaleString("en")} out, ${cost}`;
}

/** What the tree has used of each limit that it has. */
export function budgetUsed(run: Run): string[] {
  const { maxTurns, maxTokens, maxCostUsd, maxSeconds } = run.budget ?? {};
  const turns = runsOf(run).reduce((sum, { turns }) => sum + turns, 0);
  const costUsd = run.usage?.costUsd;
  const elapsedMs = (run.finishedAt ? Date.parse(run.finishedAt) : Date.now()) - Date.parse(run.startedAt);
  return [
    maxTurns && `${turns.toLocaleString("en")} of ${count(maxTurns, "turn")}`,
    maxTokens && `${tokensOf(run.usage).toLocaleString("en")} of ${count(maxTokens, "token")}`,
    maxCostUsd && costUsd !== undefined && `$${costUsd.toFixed(4)} of $${maxCostUsd}`,
    maxSeconds && `${duration(elapsedMs)} of ${duration(maxSeconds * 1000)}`,
  ].filter((part) => typeof part === "string");
}
