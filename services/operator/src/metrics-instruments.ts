import type { Metrics, Recorder } from "@watchbill/platform";

const CALL_SECONDS = [0.01, 0.05, 0.25, 1, 2.5, 5, 10, 20, 40, 80, 160, 320, 640];
const RUN_SECONDS = [0.25, 1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 14_400, 86_400];
const CALL_TOKENS = [64, 256, 1024, 4096, 16_384, 65_536, 262_144, 1_048_576];

const COUNTERS = {
  finished: ["watchbill.runs.finished", "{run}", "Runs that ended"],
  tokens: ["watchbill.tokens", "{token}", "Tokens that providers reported, each under one type"],
  cost: ["watchbill.cost.usd", "{USD}", "The cost of the model calls whose price and usage are known"],
  unpriced: ["watchbill.model.unpriced_calls", "{call}", "Model calls whose cost is unknown"],
  failures: ["watchbill.model.failures", "{call}", "Model calls that failed, by what came next"],
  verdicts: ["watchbill.verdicts", "{verdict}", "The gate's answers"],
  actions: ["watchbill.actions", "{action}", "Calls other than reads, by the state that they ended in"],
  takeovers: ["watchbill.takeovers", "{run}", "Runs taken over from an operator that stopped or was lost"],
} as const;

const HISTOGRAMS = {
  run: ["gen_ai.invoke_agent.duration", "s", "Runs, from dispatch to result, waits included", RUN_SECONDS],
  chat: ["gen_ai.client.operation.duration", "s", "Model calls that were answered", CALL_SECONDS],
  usage: ["gen_ai.client.token.usage", "{token}", "Tokens in one model call, cache included", CALL_TOKENS],
  tool: ["gen_ai.execute_tool.duration", "s", "Tool calls, without the wait for approval", CALL_SECONDS],
} as const;

export type Instruments = Record<keyof typeof COUNTERS | keyof typeof HISTOGRAMS, Recorder>;

export function createInstruments(metrics: Metrics): Instruments {
  return Object.fromEntries([
    ...Object.entries(COUNTERS).map(([key, [name, unit, description]]) => [
      key,
      metrics.counter({ name, unit, description }),
    ]),
    ...Object.entries(HISTOGRAMS).map(([key, [name, unit, description, boundaries]]) => [
      key,
      metrics.histogram({ name, unit, description }, boundaries),
    ]),
  ]);
}
