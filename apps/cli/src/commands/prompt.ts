import { admit, agentOf } from "@watchbill/journal";

import { loadSettings, type Roster } from "@watchbill/platform";
import { renderSystemPrompt } from "@watchbill/prompt";
import {
  type AgentDefinition,
  type Dispatch,
  parseDispatch,
  qualifiedName,
  required,
} from "@watchbill/protocol";
import { readSpaces } from "../local-spaces.ts";
import { checkSetup, defaultSpaces } from "../setup.ts";
import { plain, print } from "../terminal/output.ts";
import { isError, showProblem } from "../terminal/problems.ts";
import type { Invocation } from "./invocation.ts";

/** Whom a run is for when it comes from `watchbill run`. */
const REQUESTER = "admin";

/** Puts the dispatch to admission itself, over a catalog in memory, so a name means what it does in a run. */
async function admitted(
  agents: AgentDefinition[],
  dispatch: Dispatch,
  { env }: Invocation,
): Promise<AgentDefinition> {
  const byName = new Map(agents.map((agent) => [qualifiedName(agent), agent]));
  const roster: Roster = { digest: "", workspace: "", agents: new Map(), byId: new Map() };
  for (const [name, { id }] of byName) {
    roster.agents.set(name, "");
    roster.byId.set(id, [...(roster.byId.get(id) ?? []), name]);
  }
  const agent = (_: Roster, name: string): AgentDefinition => required(byName.get(name), "agent");
  const definitions = { current: () => roster, pinned: () => roster, refresh() {}, agent };
  const context = { definitions, settings: loadSettings(env) } as unknown as Parameters<typeof admit>[0];
  return agent(roster, agentOf(await admit(context, dispatch, { requester: REQUESTER, atMs: 0 })));
}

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

  const agent = await admitted(agents, dispatch, invocation);
  const facts = { workspace, request: request ?? "", context: dispatch.context, user: { id: REQUESTER } };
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
