import { existsSync } from "node:fs";
import { join, parse, relative } from "node:path";
import type { ServiceContext } from "@watchbill/platform";
import {
  type AgentDefinition,
  AgentDefinitionSchema,
  addresses,
  type CatalogEntry,
  qualifiedName,
  SignedSchema,
  splitName,
  type ToolDefinition,
} from "@watchbill/protocol";
import type { Loaded } from "./load.ts";

function targetsOf(tool: ToolDefinition | undefined): string[] {
  return tool?.kind.case === "delegation" ? Object.values(tool.kind.value.agents) : [];
}

/** Gives back the tools that an agent lost only because what it still asks for no longer loads. */
function mend(
  agent: AgentDefinition,
  before: AgentDefinition,
  awaits: (name: string) => boolean,
): AgentDefinition {
  const tools = new Map(agent.tools.map((tool) => [tool.name, tool]));
  for (const tool of before.tools) {
    const [had, has] = [targetsOf(tool), targetsOf(tools.get(tool.name))];
    const lost = had.filter((target) => !has.includes(target));
    const restored =
      had.length > 0
        ? lost.length > 0 && lost.every((target) => awaits(target) || awaits(splitName(target).id))
        : !tools.has(tool.name) && awaits(tool.name);
    if (restored) tools.set(tool.name, tool);
  }
  return { ...agent, tools: [...tools.values()] };
}

/** Lets the published version stand in for each file that is still there but no longer loads. */
export async function withLastGood(
  { store, keys, log }: ServiceContext,
  { folder, loaded, current }: { folder: string; loaded: Loaded; current: CatalogEntry[] },
): Promise<{ agents: AgentDefinition[]; kept: CatalogEntry[] }> {
  const { sources, problems } = loaded;
  const good = new Set(sources.values());
  const errors = problems.filter(({ severity }) => severity === "error");
  const spaceless = sources.size === 0 && errors.some(({ file }) => relative(folder, file) === "");
  const kept = current.filter(
    ({ agent, source }) =>
      source && !sources.has(agent) && !good.has(source) && (spaceless || existsSync(join(folder, source))),
  );
  for (const { agent, source } of kept) log.warn({ agent, source }, "the last good version stays in force");

  const broken = new Set([
    ...kept.flatMap(({ agent }) => [agent, splitName(agent).id]),
    ...errors.map(({ file }) => parse(file).name),
  ]);
  if (broken.size === 0) return { agents: loaded.agents, kept };
  const said = new Map<string, string>();
  for (const { file, message } of problems) said.set(file, `${said.get(file) ?? ""}${message}\n`);
  const digests = new Map(current.map(({ agent, digest }) => [agent, digest]));

  const agents: AgentDefinition[] = [];
  for (const agent of loaded.agents) {
    const name = qualifiedName(agent);
    const [digest, warnings] = [digests.get(name), said.get(join(folder, sources.get(name) ?? ""))];
    const stored = digest && warnings && (await store.last(addresses.definition(digest), SignedSchema));
    // The loader quotes what a file names in vain. A grant that the file has dropped is never quoted.
    const awaits = (wanted: string): boolean => broken.has(wanted) && !!warnings?.includes(`"${wanted}"`);
    agents.push(
      stored ? mend(agent, keys.open("registry", AgentDefinitionSchema, stored.value), awaits) : agent,
    );
  }
  return { agents, kept };
}
