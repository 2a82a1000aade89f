import { create, toBinary } from "@bufbuild/protobuf";
import { summarize } from "@watchbill/gateway/summary";
import { digestOf } from "@watchbill/platform";
import { AgentDefinitionSchema, ListAgentsResponseSchema, qualifiedName } from "@watchbill/protocol";
import type { AgentSummary } from "@watchbill/sdk";
import { readSpaces } from "../local-spaces.ts";
import { checkSetup, defaultSpaces } from "../setup.ts";
import { drawDelegation } from "../terminal/delegation.ts";
import { oneLine, print, printJson, table } from "../terminal/output.ts";
import { isError, showProblem } from "../terminal/problems.ts";
import { type Invocation, remoteGateway, using } from "./invocation.ts";

async function findAgents(invocation: Invocation): Promise<{ agents: AgentSummary[] }> {
  const { spaces } = checkSetup(invocation);
  const remote = spaces ? undefined : remoteGateway(invocation);
  if (remote) return using(remote, () => remote.ask((client) => client.agents()));
  const { agents, problems } = await readSpaces(
    spaces ?? defaultSpaces(invocation.packageRoot),
    invocation.env,
  );
  problems.filter(isError).forEach(showProblem);
  return create(ListAgentsResponseSchema, {
    agents: agents.map((agent) => summarize(agent, digestOf(toBinary(AgentDefinitionSchema, agent)))),
  });
}

export async function listAgents(invocation: Invocation): Promise<number> {
  const found = await findAgents(invocation);
  if (invocation.json) {
    printJson(ListAgentsResponseSchema, create(ListAgentsResponseSchema, found));
    return 0;
  }
  const rows = found.agents.map((agent) => [
    oneLine(qualifiedName(agent), 200),
    String(agent.tools.length),
    oneLine(agent.description || agent.name, 80),
  ]);
  print(rows.length > 0 ? table([["AGENT", "TOOLS", "DESCRIPTION"], ...rows]) : "No agents.");
  const drawing = drawDelegation(found.agents);
  if (drawing.length > 0) print(`\nWho may invoke whom:\n\n${drawing.join("\n")}`);
  return 0;
}
