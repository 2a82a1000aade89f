import type { ServiceContext } from "@watchbill/platform";
import type { Api } from "./contract.ts";

export function agentsApi({ definitions }: ServiceContext): Pick<Api, "listAgents"> {
  return {
    async listAgents() {
      const roster = await definitions.current();
      const agents = [];
      for (const [qualified, digest] of roster.agents) {
        const { id, space, name, description, tools } = await definitions.agent(roster, qualified);
        const canInvokeAgents = tools.flatMap(({ kind }) =>
          kind.case === "delegation" ? Object.values(kind.value.agents) : [],
        );
        agents.push({
          id,
          space,
          name,
          description,
          digest,
          canInvokeAgents,
          tools: tools.map((tool) => tool.name),
        });
      }
      return { agents };
    },
  };
}
