import { create } from "@bufbuild/protobuf";
import { type AgentDefinition, type AgentSummary, AgentSummarySchema } from "@watchbill/protocol";

export function summarize(agent: AgentDefinition, digest: string): AgentSummary {
  const { id, space, name, description, category, tools } = agent;
  return create(AgentSummarySchema, {
    ...{ id, space, name, description, category, digest },
    tools: tools.map((tool) => tool.name),
    canInvokeAgents: tools.flatMap(({ kind }) =>
      kind.case === "delegation" ? Object.values(kind.value.agents) : [],
    ),
  });
}
