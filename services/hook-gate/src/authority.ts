import type { ServiceContext } from "@watchbill/platform";
import {
  type AgentDefinition,
  type Call,
  type Mode,
  qualifiedName,
  required,
  strictest,
  type ToolDefinition,
} from "@watchbill/protocol";

/** All that bears on one call. */
export interface Authority {
  /** The caller and its ancestors, each as pinned and as published now. Any of them can restrict the call. */
  agents: AgentDefinition[];
  /** As pinned. */
  caller: AgentDefinition;
  /** The tool as the caller's pinned definition grants it, if it does. */
  tool?: ToolDefinition;
  /** The same tool as published now. Absent if it has been taken away. */
  latest?: ToolDefinition;
  mode: Mode;
  /** Who set that mode. */
  modeFrom: string;
  workspace: string;
}

/** A restriction that was published after the tree started applies. A later grant does not. */
export async function authorityOver(
  { definitions, settings }: Pick<ServiceContext, "definitions" | "settings">,
  call: Call,
): Promise<Authority> {
  const [pinned, current] = await Promise.all([definitions.pinned(call.catalog), definitions.current()]);
  const then = await Promise.all(call.lineage.map((name) => definitions.agent(pinned, name)));
  const now =
    current.digest === pinned.digest
      ? then
      : await Promise.all(
          call.lineage.map((name) => definitions.agent(current.agents.has(name) ? current : pinned, name)),
        );

  const agents = [...new Set([...then, ...now])];
  const mode = strictest(settings.mode, call.mode, ...agents.map((agent) => agent.mode));
  const setter = agents.find((agent) => agent.mode === mode);
  const withheld = call.only && !call.only.names.includes(call.tool);
  const granted = (lineage: AgentDefinition[]): ToolDefinition | undefined =>
    lineage.at(-1)?.tools.find(({ name }) => name === call.tool);
  return {
    agents,
    caller: required(then.at(-1), "lineage"),
    tool: withheld ? undefined : granted(then),
    latest: granted(now),
    mode,
    modeFrom: setter
      ? qualifiedName(setter)
      : mode === settings.mode
        ? "the deployment"
        : "the tree's dispatch",
    workspace: pinned.workspace,
  };
}
