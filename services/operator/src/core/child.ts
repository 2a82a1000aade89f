import { create } from "@bufbuild/protobuf";
import { type CallState, type EntryInit, type RunState, unsigned, userMessage } from "@watchbill/journal";
import {
  type AgentDefinition,
  type ChatMessage,
  Effect,
  qualifiedName,
  required,
  type Started,
  StartedSchema,
} from "@watchbill/protocol";
import { type Pair, slice } from "./budget.ts";
import { isFork, personaFor, taskOf } from "./persona.ts";

/** The intent to start a child, or the error that the model gets when the tree's limits forbid one. */
export function delegate(run: RunState, call: CallState, pair: Pair, nowMs: number): EntryInit {
  const callId = call.id;
  const budget = slice(run, pair, nowMs);
  if ("refused" in budget) {
    const outcome = { isError: true, text: `No agent was started: ${budget.refused}. Go on without it.` };
    return { case: "settled", value: { callId, tool: call.use.name, effect: Effect.READ, outcome } };
  }
  const { caller, child } = pair;
  const persona = personaFor(caller, call.use);
  const value = {
    callId,
    agent: qualifiedName(child),
    budget,
    maxIterations: child.maxIterations,
    atMs: nowMs,
    persona,
  };
  return { case: "delegated", value };
}

/** Without the reply that forks it, whose calls have no results yet. */
function historyOf(run: RunState): ChatMessage[] {
  const owesResults = run.transcript.at(-1)?.role === "assistant";
  return unsigned(owesResults ? run.transcript.slice(0, -1) : run.transcript);
}

/** A child's first entry. Its lineage is what makes its ancestors' restrictions bind it. */
export function childStart(run: RunState, call: CallState, caller: AgentDefinition): Started {
  const { agent, budget, maxIterations, atMs, persona } = required(call.delegated, "delegation");
  const { started } = run;
  return create(StartedSchema, {
    id: call.id,
    catalog: started.catalog,
    lineage: [...started.lineage, agent],
    messages: [...(isFork(caller, call.use) ? historyOf(run) : []), userMessage(taskOf(caller, call.use))],
    context: started.context,
    mode: started.mode,
    workspaceId: started.workspaceId,
    requester: started.requester,
    requesterEmail: started.requesterEmail,
    tool: call.use.name,
    persona,
    budget,
    maxIterations,
    atMs,
  });
}
