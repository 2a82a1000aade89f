import { create } from "@bufbuild/protobuf";
import { holdingsOf, persist, type ServiceContext } from "@watchbill/platform";
import {
  type CodeAgent,
  DescribeAgentsRequestSchema,
  DiscoverRequestSchema,
  isFault,
  messageOf,
  OperatorService,
  RunnerService,
  type ToolDefinition,
} from "@watchbill/protocol";

import { publishedTools } from "./publish.ts";

/** The service that is asked may still be starting. */
const PATIENCE = { passing: (error: unknown): boolean => isFault(error, "UNAVAILABLE"), forMs: 10_000 };

/** Only a runner has the credentials to ask an MCP server for its tools, can see a Docker engine, or loads tools in code. */
export function needsDiscovery({ settings }: ServiceContext): boolean {
  return (
    settings.code !== undefined ||
    settings.sandbox.images.length > 0 ||
    Object.values(settings.resources).some(({ kind }) => kind === "mcp")
  );
}

/** What an earlier registry found, so that a restart while a server is down takes no tool away. */
export async function foundBefore(context: ServiceContext): Promise<ToolDefinition[]> {
  const tools = (await publishedTools(context))
    .filter(({ resource }) => context.settings.resources[resource]?.kind === "mcp" || holdingsOf(resource))
    .map(
      (tool) => [tool.operation, { ...tool, name: tool.operation, named: false, readsOnly: false }] as const,
    );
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
      PATIENCE,
    );
    const isSilent = ({ resource }: ToolDefinition): boolean =>
      (holdingsOf(resource) ?? [{ resource }]).some((held) => silent.includes(held.resource));
    const all = [...tools, ...before.filter(isSilent)];
    return all.sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch (error) {
    log.warn(`The tools of MCP servers, Docker and code could not be listed: ${messageOf(error)}`);
    return before;
  }
}

/** The agents in the trusted folder. While no operator answers, they stay as they were. */
export async function describeAgents(
  { client, log, settings }: ServiceContext,
  before?: CodeAgent[],
): Promise<CodeAgent[] | undefined> {
  if (!settings.code) return [];
  try {
    const request = create(DescribeAgentsRequestSchema);
    return (await persist(() => client.call(OperatorService.method.describeAgents, request), PATIENCE))
      .agents;
  } catch (error) {
    log.warn(`The agents in code could not be listed: ${messageOf(error)}`);
    return before;
  }
}
