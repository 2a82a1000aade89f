import { create } from "@bufbuild/protobuf";
import { type CallState, type EntryInit, type RunState, spanUnder } from "@watchbill/journal";
import {
  type AgentDefinition,
  Effect,
  parseArguments,
  qualifiedName,
  required,
  type Started,
  StartedSchema,
} from "@watchbill/protocol";
import { slice } from "./budget.ts";

/** The intent to start a child, or the error that the model gets when the tree's limits forbid one. */
export function delegate(run: RunState, call: CallState, child: AgentDefinition, nowMs: number): EntryInit {
  const callId = call.id;
  const budget = slice(run, child, nowMs);
  if ("refused" in budget) {
    const outcome = { isError: true, text: `No agent was started: ${budget.refused}. Go on without it.` };
    return { case: "settled", value: { callId, tool: call.use.name, effect: Effect.READ, outcome } };
  }
  const agent = qualifiedName(child);
  return {
    case: "delegated",
    value: { callId, agent, budget, maxIterations: child.maxIterations, atMs: nowMs },
  };
}

/** A child's first entry. Its lineage is what makes its ancestors' restrictions bind it. */
export function childStart({ started }: RunState, call: CallState): Started {
  const { agent, budget, maxIterations, atMs } = required(call.delegated, "delegation");
  const task = String(parseArguments(call.use.arguments).values.task);
  return create(StartedSchema, {
    id: call.id,
    catalog: started.catalog,
    lineage: [...started.lineage, agent],
    messages: [{ role: "user", blocks: [{ kind: { case: "text", value: task } }] }],
    context: started.context,
    mode: started.mode,
    workspaceId: started.workspaceId,
    requester: started.requester,
    budget,
    maxIterations,
    atMs,
    ...spanUnder(started.traceparent),
  });
}
