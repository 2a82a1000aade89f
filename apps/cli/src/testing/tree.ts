import { fromBinary } from "@bufbuild/protobuf";
import { agentOf, type CallState, fold, freshState, type RunState } from "@watchbill/journal";
import {
  type AgentDefinition,
  actionStateName,
  BatchSchema,
  type Entry,
  type ExportRunResponse,
  type Grounds,
  parseArguments,
  required,
} from "@watchbill/protocol";

export interface StoredRun {
  state: RunState;
  entries: Entry["kind"][];
}

/** One call, and what became of it. */
export interface MadeCall extends CallState {
  run: RunState;
  /** "space/agent". */
  agent: string;
  tool: string;
  arguments: Record<string, unknown>;
  atMs: number;
  /** The gate's last word. Absent if the call never came before it. */
  grounds?: Grounds;
  /** "ask" if a person was asked, whatever they said. */
  verdict?: string;
  rule?: string;
  state?: string;
}

export interface Tree {
  root: RunState;
  /** As the tree pinned them. */
  agents: AgentDefinition[];
  runs: StoredRun[];
  /** In the order in which they were made. */
  calls: MadeCall[];
}

export function readTree({ batches, agents }: ExportRunResponse): Tree {
  const runs = new Map<string, StoredRun>();
  const made = new Map<string, { call: CallState; run: RunState; atMs: number }>();
  const judged = new Map<string, Grounds>();
  for (const { runId, batch } of batches) {
    const { entries, atMs } = fromBinary(BatchSchema, batch);
    for (const entry of entries) {
      const { kind } = entry;
      if (kind.case === "started") runs.set(runId, { state: freshState(kind.value), entries: [] });
      const { state: run, entries: kinds } = required(runs.get(runId), "start");
      fold(run, entry);
      kinds.push(kind);
      // Later entries change these calls in place.
      for (const call of run.calls) if (!made.has(call.id)) made.set(call.id, { call, run, atMs });
      if (
        (kind.case === "judged" || kind.case === "settled" || kind.case === "delegated") &&
        kind.value.grounds
      )
        judged.set(kind.value.callId, kind.value.grounds);
    }
  }
  const calls = [...made.values()].map(({ call, run, atMs }) => {
    const grounds = judged.get(call.id);
    return {
      ...{ ...call, run, atMs, grounds },
      agent: agentOf(run.started),
      tool: call.use.name,
      arguments: parseArguments(call.use.arguments).values,
      verdict: call.approval ? "ask" : grounds?.verdict,
      rule: call.approval?.rule ?? grounds?.rule,
      state: call.outcome?.state ? actionStateName(call.outcome.state) : undefined,
    };
  });
  return { root: required([...runs.values()][0], "run").state, runs: [...runs.values()], calls, agents };
}
