import { equals } from "@bufbuild/protobuf";
import type { ServiceContext, Settings } from "@watchbill/platform";
import {
  type AgentDefinition,
  type Call,
  type DeclaredProgram,
  DeclaredProgramSchema,
  type Mode,
  qualifiedName,
  type Rule,
  required,
  ruleOf,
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
  lineage: string[];
  requester: string;
  /** The deployment's. */
  rules: Rule[];
  resources: Settings["resources"];
  code: Settings["code"];
  /** What the deployment gives the tool, if it is a command. */
  grant?: Settings["grants"][string];
  /** What the caller's space declared when the tree began, and still does. */
  programs: DeclaredProgram[];
}

const deploymentRules = new WeakMap<Settings["rules"], Rule[]>();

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

  return authorityOf(settings, call, { pinned: then, latest: now, workspace: pinned.workspace });
}

export function authorityOf(
  settings: Settings,
  call: Pick<Call, "tool" | "mode" | "lineage" | "requester" | "only">,
  {
    pinned: then,
    latest: now,
    workspace,
  }: { pinned: AgentDefinition[]; latest: AgentDefinition[]; workspace: string },
): Authority {
  const agents = [...new Set([...then, ...now])];
  const [caller, successor] = [required(then.at(-1), "lineage"), now.at(-1)];
  const stillDeclared = (program: DeclaredProgram): boolean =>
    successor?.programs.some((one) => equals(DeclaredProgramSchema, one, program)) ?? false;
  const rules = deploymentRules.get(settings.rules) ?? settings.rules.map(ruleOf);
  deploymentRules.set(settings.rules, rules);
  const mode = strictest(settings.mode, call.mode, ...agents.map((agent) => agent.mode));
  const setter = agents.find((agent) => agent.mode === mode);
  const withheld = call.only && !call.only.names.includes(call.tool);
  const granted = (lineage: AgentDefinition[]): ToolDefinition | undefined =>
    lineage.at(-1)?.tools.find(({ name }) => name === call.tool);
  return {
    agents,
    caller,
    rules,
    resources: settings.resources,
    code: settings.code,
    grant:
      granted(then)?.kind.case === "command" ? settings.grants[`${caller.space}/${call.tool}`] : undefined,
    lineage: call.lineage,
    requester: call.requester,
    programs: caller === successor ? caller.programs : caller.programs.filter(stillDeclared),
    tool: withheld ? undefined : granted(then),
    latest: granted(now),
    mode,
    modeFrom: setter
      ? qualifiedName(setter)
      : mode === settings.mode
        ? "the deployment"
        : "the tree's dispatch",
    workspace,
  };
}
