import { create } from "@bufbuild/protobuf";
import { persist, type ServiceContext } from "@watchbill/platform";
import {
  DiscoverRequestSchema,
  isFault,
  messageOf,
  RunnerService,
  type ToolDefinition,
} from "@watchbill/protocol";

import { publishedTools } from "./publish.ts";

const RUNNER_START_MS = 10_000;

/** Only a runner has the credentials to ask an MCP server for its tools, or can see a Docker engine. */
export function needsDiscovery({ settings }: ServiceContext): boolean {
  return (
    settings.sandbox.images.length > 0 || Object.values(settings.resources).some(({ kind }) => kind === "mcp")
  );
}

/** What an earlier registry found, so that a restart while a server is down takes no tool away. */
export async function foundBefore(context: ServiceContext): Promise<ToolDefinition[]> {
  const tools = (await publishedTools(context))
    .filter(({ resource }) => context.settings.resources[resource]?.kind === "mcp")
    .map((tool) => [tool.name, { ...tool, named: false, readsOnly: false }] as const);
  return [...new Map(tools).values()];
}

/** What a runner finds now. Whatever does not answer keeps the tools that it had. */
export async function discover(
  { client, log }: ServiceContext,
  before: ToolDefinition[],
): Promise<ToolDefinition[]> {
  try {
    const { tools, silent } = await persist(
      () => client.call(RunnerService.method.discover, create(DiscoverRequestSchema)),
      {
        passing: (error) => isFault(error, "UNAVAILABLE"),
        forMs: RUNNER_START_MS,
      },
    );
    const all = [...tools, ...before.filter(({ resource }) => silent.includes(resource))];
    return all.sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch (error) {
    log.warn(`MCP and Docker tools could not be listed: ${messageOf(error)}`);
    return before;
  }
}
