import { create } from "@bufbuild/protobuf";
import {
  type AgentDefinition,
  type Budget,
  excerpt,
  Fault,
  type Persona,
  PersonaSchema,
  qualifiedName,
} from "@watchbill/protocol";
import { addSpend, NO_SPEND } from "./spend.ts";

function refusal(problem: string): Fault {
  return new Fault("INVALID_REQUEST", `spawn: ${problem}`);
}

/** A child that plays its parent's agent. By default it has those of its tools that start no other like it. */
export function personaOf(
  agent: AgentDefinition,
  { name, systemPrompt, tools }: { name: string; systemPrompt: string; tools?: { names: string[] } },
): Persona {
  const plain = agent.tools.filter(({ kind }) => kind.case !== "prose" && kind.case !== "spawn");
  const names = tools ? [...new Set(tools.names)] : plain.map((tool) => tool.name);
  return create(PersonaSchema, { name, instructions: systemPrompt, tools: { names } });
}

/** A caller may spawn only what the agent could have spawned itself. */
export function checkSpawn(agent: AgentDefinition, persona: Persona): void {
  const who = qualifiedName(agent);
  if (!agent.tools.some(({ kind }) => kind.case === "spawn"))
    throw refusal(`${who} may not spawn. Set canSpawn: true in its file.`);
  const own = agent.tools.map(({ name }) => name);
  const lacking = persona.tools?.names.find((name) => !own.includes(name));
  if (lacking !== undefined)
    throw refusal(
      `${who} has no tool "${excerpt(lacking, 200)}" to hand on. Choose from: ${own.join(", ")}.`,
    );
}

/** What is left of an agent's budget for a child that runs in its place. */
export function oneLevelDown(budget: Budget): Budget {
  const allowance = budget.allowance ?? NO_SPEND;
  const room = { maxDepth: budget.depth, maxChildren: budget.children, maxRuns: allowance.runs };
  for (const [limit, left] of Object.entries(room))
    if (left < 1) throw refusal(`${limit} leaves no room for a child. Raise it.`);
  return { ...budget, depth: budget.depth - 1, allowance: addSpend(allowance, { runs: -1 }) };
}
