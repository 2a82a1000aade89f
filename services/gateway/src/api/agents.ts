import type { ServiceContext } from "@watchbill/platform";
import { type Api, sees, seesAgent } from "./contract.ts";
import { summarize } from "./summary.ts";
import { versionsApi } from "./versions.ts";

export function agentsApi(
  context: ServiceContext,
): Pick<Api, "listAgents" | "listProblems" | "listVersions" | "compareVersions"> {
  const { definitions } = context;
  return {
    ...versionsApi(context),
    async listAgents(_, caller) {
      const roster = await definitions.current();
      const agents = [];
      for (const [qualified, digest] of roster.agents)
        if (seesAgent(caller, qualified))
          agents.push(summarize(await definitions.agent(roster, qualified), digest));
      return { agents };
    },
    async listProblems(_, caller) {
      const seen = (await definitions.problems()).filter(({ space }) => sees(caller, space));
      return { problems: seen.flatMap(({ problems }) => problems) };
    },
  };
}
