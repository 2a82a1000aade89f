import { type AgentDefinition, qualifiedName } from "@watchbill/protocol";

/** Why a hook stops a call, or withholds its result. */
export interface Objection {
  rule: string;
  reason: string;
}

export function objection(agent: AgentDefinition, reason: string): Objection {
  return { rule: `hook:${qualifiedName(agent)}`, reason };
}
