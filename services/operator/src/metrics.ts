import { agentOf, type StoredBatch } from "@watchbill/journal";
import type { Labels, Metrics, ServiceContext } from "@watchbill/platform";
import {
  ActionState,
  type AgentDefinition,
  actionStateName,
  type Grounds,
  type ModelChoice,
  type ModelFailed,
  parentOf,
  type Replied,
  type Run,
  required,
  type Settled,
  type Started,
  type Timing,
} from "@watchbill/protocol";
import { createInstruments, type Instruments } from "./metrics-instruments.ts";

/** Stands for any name that no definition has, since callers and models can make up any number. */
const UNKNOWN = "(unknown)";
const VERDICTS = ["allow", "ask", "deny", "record"];
const ACTION_STATES = ["proposed", "attempted", "verified", "denied", "failed", "uncertain"];

type Period = Pick<Timing, "startMs" | "endMs">;

function secondsOf({ startMs, endMs }: Period): number {
  return Math.max(0, endMs - startMs) / 1000;
}

function modelLabels(model: ModelChoice | undefined): Labels {
  return { "gen_ai.provider.name": model?.provider ?? UNKNOWN, "gen_ai.request.model": model?.id ?? UNKNOWN };
}

function countReply(count: Instruments, { usage, timing }: Replied, model: Labels, agent: Labels): void {
  const chat = { ...model, "gen_ai.operation.name": "chat" };
  const spender = { ...model, ...agent };
  if (timing) count.chat(secondsOf(timing), chat);
  if (usage?.costUsd === undefined) count.unpriced(1, spender);
  else count.cost(usage.costUsd, spender);
  if (!usage) return;
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = usage;
  count.usage(inputTokens, { ...chat, "gen_ai.token.type": "input" });
  count.usage(outputTokens, { ...chat, "gen_ai.token.type": "output" });
  count.tokens(inputTokens - cacheReadTokens - cacheWriteTokens, { ...spender, type: "uncached" });
  count.tokens(cacheReadTokens, { ...spender, type: "cache_read" });
  count.tokens(cacheWriteTokens, { ...spender, type: "cache_write" });
  count.tokens(outputTokens, { ...spender, type: "output" });
}

function nextAfter({ fallsBack, retryAtMs }: ModelFailed): string {
  if (fallsBack) return "fallback";
  return retryAtMs === undefined ? "give_up" : "retry";
}

/** A call that a person has decided was counted when they were asked. */
function countVerdict(count: Instruments, grounds: Grounds | undefined): void {
  if (!grounds || grounds.verdict === "ask" || grounds.decidedBy.length > 0) return;
  count.verdicts(1, { verdict: grounds.verdict });
}

function countCall(count: Instruments, settled: Settled, definition: AgentDefinition | undefined): void {
  const { state, isError } = required(settled.outcome, "outcome");
  countVerdict(count, settled.grounds);
  if (state !== ActionState.UNSPECIFIED) count.actions(1, { state: actionStateName(state) });
  const refused = settled.grounds?.verdict === "deny" || state === ActionState.DENIED;
  if (!settled.timing || refused || state === ActionState.PROPOSED) return;
  count.tool(secondsOf(settled.timing), {
    "gen_ai.tool.name": definition?.tools.some(({ name }) => name === settled.tool) ? settled.tool : UNKNOWN,
    ...(isError && { "error.type": "TOOL_ERROR" }),
  });
}

function countEnd(count: Instruments, { id, status, error }: Run, timing: Period, agent: Labels): void {
  const level = parentOf(id) ? "child" : "root";
  count.finished(1, { ...agent, level, status, ...(error && { code: error.code }) });
  count.run(secondsOf(timing), { ...agent, level, ...(error && { "error.type": error.code }) });
}

function countBatch(count: Instruments, stored: StoredBatch, definition: AgentDefinition | undefined): void {
  const { started, batch } = stored;
  const agent = { "gen_ai.agent.name": definition ? agentOf(started) : UNKNOWN };
  let { fellBack } = stored;
  const model = (): Labels => modelLabels(fellBack ? definition?.fallback : definition?.model);
  for (const { kind } of batch.entries) {
    switch (kind.case) {
      case "replied":
        countReply(count, kind.value, model(), agent);
        break;
      case "modelFailed":
        count.failures(1, { ...model(), next: nextAfter(kind.value) });
        if (kind.value.billable) count.unpriced(1, { ...model(), ...agent });
        fellBack ||= kind.value.fallsBack;
        break;
      case "judged":
        if (kind.value.approval) count.verdicts(1, { verdict: "ask" });
        break;
      case "delegated":
        countVerdict(count, kind.value.grounds);
        break;
      case "settled":
        countCall(count, kind.value, definition);
        break;
      case "resumed":
        count.takeovers(1, {});
        break;
      case "finished": {
        const timing = { startMs: started.atMs, endMs: batch.atMs };
        countEnd(count, required(kind.value.run, "result"), timing, agent);
        break;
      }
    }
  }
}

/** Counts only what a journal has stored, so an operator that has lost a run adds nothing. */
export function countStored(
  { definitions, log }: ServiceContext,
  metrics: Metrics,
): (stored: StoredBatch) => void {
  const count = createInstruments(metrics);
  // Prometheus sees no increase in a series that first appears at 1, and one uncertain effect matters.
  for (const state of ACTION_STATES) count.actions(0, { state });
  for (const verdict of VERDICTS) count.verdicts(0, { verdict });
  count.takeovers(0, {});

  async function definitionOf(started: Started): Promise<AgentDefinition | undefined> {
    if (!started.catalog) return undefined;
    return definitions.agent(await definitions.pinned(started.catalog), agentOf(started));
  }

  return (stored) =>
    void definitionOf(stored.started)
      .catch(() => undefined)
      .then((definition) => countBatch(count, stored, definition))
      .catch((error: unknown) => log.warn({ err: error }, "a batch was not counted"));
}
