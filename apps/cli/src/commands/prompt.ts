import { renderSystemPrompt } from "@watchbill/prompt";
import { ADMIN, AgentNames, parseDispatch, qualifiedName, required } from "@watchbill/protocol";
import { readSpaces } from "../local-spaces.ts";
import { checkSetup, defaultSpaces } from "../setup.ts";
import { plain, print } from "../terminal/output.ts";
import { isError, showProblem } from "../terminal/problems.ts";
import type { Invocation } from "./invocation.ts";

export async function prompt(
  agentID: string,
  request: string | undefined,
  invocation: Invocation & { context?: unknown },
): Promise<number> {
  const { spaces = defaultSpaces(invocation.packageRoot), workspace = "" } = checkSetup(invocation);
  const body = {
    agentID,
    context: invocation.context,
    messages: [{ role: "user", content: request || "…" }],
  };
  const dispatch = parseDispatch(Buffer.from(JSON.stringify(body)));
  const { agents, problems } = await readSpaces(spaces, invocation.env);
  problems.filter(isError).forEach(showProblem);

  const names = agents.map(qualifiedName);
  const agent = required(agents[names.indexOf(new AgentNames(names).resolve(agentID))], "agent");
  const facts = { workspace, request: request ?? "", context: dispatch.context, user: { id: ADMIN } };
  const system = renderSystemPrompt(agent, facts);
  const tools = agent.tools.map(({ name, description, inputSchema }) => ({
    name,
    description,
    inputSchema: JSON.parse(inputSchema),
  }));
  if (invocation.json) print(plain(JSON.stringify({ agent: qualifiedName(agent), system, tools })));
  else print(process.stdout.isTTY ? plain(system) : system);
  return 0;
}
