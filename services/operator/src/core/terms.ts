import type { JsonValue } from "@bufbuild/protobuf";
import { type AgentDefinition, Effect, type ModelChoice, type ToolDefinition } from "@watchbill/protocol";
import type { Tariff } from "../models/index.ts";

/** All that the core needs besides the journal: the agent, and the model that it is on. */
export interface Terms {
  agent: AgentDefinition;
  model: ModelChoice;
  tariff: Tariff;
  contextTokens: number;
  outputTokensMax: number;
  /** Says what is wrong with an answer, for an agent that has an output schema. */
  checkOutput?(value: JsonValue): string | undefined;
}

export function kindOf(agent: AgentDefinition, tool: string): ToolDefinition["kind"]["case"] {
  return agent.tools.find(({ name }) => name === tool)?.kind.case;
}

/** A call's class, if that is known without asking the gate. */
export function knownEffect(agent: AgentDefinition, name: string): Effect {
  const tool = agent.tools.find((offered) => offered.name === name);
  return tool?.effect === Effect.READ && !tool.shellArgument ? Effect.READ : Effect.UNSPECIFIED;
}
