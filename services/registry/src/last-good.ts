import { existsSync } from "node:fs";
import { join, parse, relative } from "node:path";
import { CODE, type ServiceContext } from "@watchbill/platform";
import {
  type AgentDefinition,
  type CatalogEntry,
  type CodeAgent,
  qualifiedName,
  splitName,
  type ToolDefinition,
} from "@watchbill/protocol";
import type { Loaded } from "./load.ts";
import { readAgent } from "./publish.ts";
import { withinBounds } from "./spaces/index.ts";
import { OUTPUT_TOOL } from "./spaces/tools/names.ts";

function targetsOf(tool: ToolDefinition | undefined): string[] {
  return tool?.kind.case === "delegation" ? Object.values(tool.kind.value.agents) : [];
}

/** Gives back the tools that an agent lost only because what it still asks for no longer loads. */
function mend(agent: AgentDefinition, before: AgentDefinition, awaited: string[]): AgentDefinition {
  const tools = new Map(agent.tools.map((tool) => [tool.name, tool]));
  for (const tool of before.tools) {
    const [had, has] = [targetsOf(tool), targetsOf(tools.get(tool.name))];
    const lost = had.filter((target) => !has.includes(target));
    const restored =
      had.length > 0
        ? lost.length > 0 &&
          lost.every((target) => awaited.includes(target) || awaited.includes(splitName(target).id))
        : !tools.has(tool.name) && awaited.includes(tool.name);
    if (restored) tools.set(tool.name, tool);
  }
  const pager = before.tools.find(({ name }) => name === OUTPUT_TOOL);
  if (pager && tools.size > agent.tools.length) tools.set(OUTPUT_TOOL, pager);
  return { ...agent, tools: [...tools.values()] };
}

interface Versions {
  folder: string;
  loaded: Loaded;
  current: CatalogEntry[];
  /** The agents in code. Absent until an operator has answered. */
  described: CodeAgent[] | undefined;
}

/** Lets the published version stand in for each file that is still there but no longer loads. */
export async function withLastGood(
  context: ServiceContext,
  { folder, loaded, current, described }: Versions,
): Promise<Pick<Loaded, "agents" | "sources">> {
  const { sources, problems, wanted, bounds } = loaded;
  const good = new Set(sources.values());
  const errors = problems.filter(({ severity }) => severity === "error");
  const spaceless = sources.size === 0 && errors.some(({ file }) => relative(folder, file) === "");
  const kept: CatalogEntry[] = [];
  for (const entry of current.filter(({ agent }) => !sources.has(agent))) {
    const { agent, source, digest } = entry;
    const code = splitName(agent).space === CODE && (await readAgent(context, digest))?.code;
    const isStillThere = code
      ? (described?.some((one) => one.code?.id === code.id && one.code.version === code.version) ?? true)
      : source && !good.has(source) && (spaceless || existsSync(join(folder, source)));
    if (isStillThere) kept.push(entry);
  }
  const broken = new Set([
    ...kept.flatMap(({ agent }) => [agent, splitName(agent).id]),
    ...errors.map(({ file }) => parse(file).name),
  ]);
  const digests = new Map(current.map(({ agent, digest }) => [agent, digest]));
  async function published(name: string): Promise<AgentDefinition | undefined> {
    const digest = digests.get(name);
    return digest ? readAgent(context, digest) : undefined;
  }

  const agents: AgentDefinition[] = [];
  for (const agent of loaded.agents) {
    const awaited = wanted.get(qualifiedName(agent))?.filter((name) => broken.has(name)) ?? [];
    const before = awaited.length > 0 && (await published(qualifiedName(agent)));
    agents.push(before ? mend(agent, before, awaited) : agent);
  }
  for (const { agent, source } of kept) {
    context.log.warn({ agent, source }, "the last good version stays in force");
    const before = await published(agent);
    if (before) agents.push(withinBounds(before, bounds.get(before.space)));
  }
  return {
    agents,
    sources: new Map([...sources, ...kept.map(({ agent, source }) => [agent, source] as const)]),
  };
}
