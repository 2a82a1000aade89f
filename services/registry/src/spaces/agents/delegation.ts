import { create } from "@bufbuild/protobuf";
import {
  type AgentDefinition,
  Effect,
  INVOKE_TOOL,
  qualifiedName,
  type ToolDefinition,
  ToolDefinitionSchema,
} from "@watchbill/protocol";
import type { Space } from "../space.ts";
import type { Agent } from "./agent.ts";
import { spawnTool } from "./spawn.ts";

/** Agents by their bare id and by "space/agent". */
type Directory = Map<string, AgentDefinition[]>;

const CANDIDATES_SHOWN = 5;

function lookUp(name: string, space: Space, directory: Directory): AgentDefinition[] | undefined {
  // A neighbour that failed to load is not replaced by its namesake in another space.
  return space.claims.has(name) ? (directory.get(`${space.id}/${name}`) ?? []) : directory.get(name);
}

function targetsOf(
  { invokes, wanted, fields }: Agent,
  space: Space,
  directory: Directory,
): AgentDefinition[] {
  const targets = invokes.flatMap((name, index) => {
    // Ids have no underscores, but the names of delegation tools do, as in "agent_debugger".
    const spellings = [name, name.replaceAll("_", "-"), name.replace(/^agent_/, "").replaceAll("_", "-")];
    const found = spellings.map((id) => lookUp(id, space, directory)).find(Boolean) ?? [];
    if (found.length === 1) return found;
    if (found.length === 0) wanted.push(name);
    fields.warn(
      ["canInvokeAgents", index],
      found.length === 0
        ? `no agent "${name}" is loaded, so it cannot be invoked. Check the id.`
        : `"${name}" is ambiguous, so it cannot be invoked. Write ${found.slice(0, CANDIDATES_SHOWN).map(qualifiedName).join(" or ")}.`,
    );
    return [];
  });
  return [...new Set(targets)];
}

function delegationTool(targets: AgentDefinition[]): ToolDefinition {
  const uses = new Map<string, number>();
  for (const { id } of targets) uses.set(id, (uses.get(id) ?? 0) + 1);
  const entries = targets.map((target) => ({
    target,
    name: uses.get(target.id) === 1 ? target.id : qualifiedName(target),
  }));
  return create(ToolDefinitionSchema, {
    name: INVOKE_TOOL,
    description: [
      "Hand a task to another agent and get its answer. Calls made in one turn run in parallel. The agents:",
      ...entries.map(
        ({ name, target }) => `- ${name}: ${(target.description || target.name).replace(/\s+/g, " ")}`,
      ),
    ].join("\n"),
    inputSchema: JSON.stringify({
      type: "object",
      properties: {
        agent: { type: "string", enum: entries.map(({ name }) => name) },
        task: {
          type: "string",
          minLength: 1,
          description: "What to do, and all that it needs to know. It does not see this conversation.",
        },
      },
      required: ["agent", "task"],
      additionalProperties: false,
    }),
    effect: Effect.READ,
    named: true,
    kind: {
      case: "delegation",
      value: { agents: Object.fromEntries(entries.map(({ name, target }) => [name, qualifiedName(target)])) },
    },
  });
}

/** Every space's agents, each with its tools for starting others. */
export function linkAgents(spaces: Space[]): AgentDefinition[] {
  const directory: Directory = new Map();
  for (const { definition } of spaces.flatMap((space) => space.agents))
    for (const name of [definition.id, qualifiedName(definition)])
      if (!directory.get(name)?.push(definition)) directory.set(name, [definition]);

  return spaces.flatMap((space) =>
    space.agents.map((agent) => {
      const targets = targetsOf(agent, space, directory);
      const delegation = targets.length > 0 ? [delegationTool(targets)] : [];
      const tools = [...agent.definition.tools, ...delegation];
      return { ...agent.definition, tools: agent.spawns ? [...tools, spawnTool(tools)] : tools };
    }),
  );
}
