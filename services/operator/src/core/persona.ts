import { personaOf } from "@watchbill/journal";
import { type AgentDefinition, type Persona, parseArguments, type ToolUse } from "@watchbill/protocol";
import { kindOf } from "./terms.ts";

/** The agent as a spawned child plays it. The gate holds the child to the same tools. */
export function playedAs(agent: AgentDefinition, persona: Persona | undefined): AgentDefinition {
  if (!persona) return agent;
  const tools = agent.tools.filter(
    ({ name, kind }) => kind.case !== "final" && persona.tools?.names.includes(name),
  );
  // How the agent answers its own caller is no concern of its child's.
  return { ...agent, tools, code: undefined, outputSchema: "", planning: false };
}

export function startsChild(agent: AgentDefinition, tool: string): boolean {
  const kind = kindOf(agent, tool);
  return kind === "delegation" || kind === "prose" || kind === "spawn";
}

/** Who a child is to be, if the call does not name another agent. It never gets a tool that its caller lacks. */
export function personaFor(caller: AgentDefinition, use: ToolUse): Persona | undefined {
  const kind = caller.tools.find(({ name }) => name === use.name)?.kind;
  if (kind?.case !== "prose" && kind?.case !== "spawn") return undefined;
  if (kind.case === "prose")
    return personaOf(caller, { name: use.name, systemPrompt: kind.value.instructions });
  const { name = caller.name, systemPrompt = "", tools } = parseArguments(use.arguments).values;
  const own = caller.tools.map((tool) => tool.name);
  return personaOf(caller, {
    name: String(name),
    systemPrompt: String(systemPrompt),
    tools: Array.isArray(tools) ? { names: own.filter((one) => tools.includes(one)) } : undefined,
  });
}

export function isFork(caller: AgentDefinition, use: ToolUse): boolean {
  return kindOf(caller, use.name) === "spawn" && parseArguments(use.arguments).values.fork === true;
}

export function taskOf(caller: AgentDefinition, { name, arguments: input }: ToolUse): string {
  return kindOf(caller, name) === "prose"
    ? `Carry out ${name} with these arguments:\n${input}`
    : String(parseArguments(input).values.task);
}
