import { create } from "@bufbuild/protobuf";
import { codeFolder, type Env, holdingsOf, type Settings } from "@watchbill/platform";
import {
  type AgentDefinition,
  CodeAgentSchema,
  qualifiedName,
  type ToolDefinition,
} from "@watchbill/protocol";
import { type Loaded, load } from "@watchbill/registry";
import { loadOptions } from "../local-spaces.ts";
import type { Setup } from "../setup.ts";

interface Deployment {
  setup: Setup;
  settings: Settings;
  env: Env;
}

/** The tools that only a runner can list, where the deployment still has their source. */
function discovered(pinned: AgentDefinition[], { resources, code, sandbox }: Settings): ToolDefinition[] {
  const stands = ({ name, resource }: ToolDefinition): boolean =>
    resources[resource]?.kind === "mcp" ||
    Boolean(code && holdingsOf(resource)) ||
    (name === "docker_run" && sandbox.images.length > 0);
  const tools = pinned
    .flatMap((agent) => agent.tools)
    .filter(stands)
    .map((tool) => ({ ...tool, name: tool.operation || tool.name, named: false, readsOnly: false }));
  return [...new Map(tools.map((tool) => [`${tool.resource} ${tool.name}`, tool])).values()];
}

/** Today's definitions. No server is asked and no code is loaded, so what those define is taken as it was pinned. */
export async function loadToday(
  spaces: string,
  pinned: AgentDefinition[],
  { setup, settings, env }: Deployment,
): Promise<Pick<Loaded, "agents" | "problems">> {
  const options = await loadOptions(setup, settings, env);
  const tools = discovered(pinned, settings);
  const inCode = pinned.filter(({ code }) => code);
  // Enough for other agents to find them by.
  const outlines = inCode.map(({ code, id, name, description }) =>
    create(CodeAgentSchema, {
      code,
      file: id,
      frontMatter: JSON.stringify({ id, name: name || undefined, description: description || undefined }),
    }),
  );
  const { agents, problems } = await load(spaces, {
    ...options,
    code:
      inCode.length > 0 || settings.code
        ? { folder: codeFolder(settings) ?? spaces, agents: outlines }
        : undefined,
    builtins: [...options.builtins, ...tools.filter(({ resource }) => !resource)],
    offer: {
      resources: settings.resources,
      code: settings.code,
      tools: [...(options.offer?.tools ?? []), ...tools],
    },
  });
  const isPinned = (agent: AgentDefinition): boolean =>
    inCode.some((one) => qualifiedName(one) === qualifiedName(agent));
  return { agents: [...agents.filter((agent) => !isPinned(agent)), ...inCode], problems };
}
