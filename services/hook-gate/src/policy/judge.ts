import type { JsonObject } from "@bufbuild/protobuf";
import {
  type Call,
  commandVariables,
  Effect,
  qualifiedName,
  strictest,
  type ToolDefinition,
} from "@watchbill/protocol";
import { namesTool } from "../hooks/bound.ts";
import { readShell, type ShellReading } from "../shell/index.ts";
import { actOf } from "./acts.ts";
import { checkArguments } from "./arguments.ts";
import type { Authority } from "./authority.ts";
import {
  byBlockedTools,
  byGrants,
  byHooks,
  byMode,
  byTool,
  type Finding,
  type Subject,
  VERDICTS,
} from "./findings.ts";
import { byRules } from "./rules.ts";

export interface Judgement extends Finding {
  effect: Effect;
  /** The "space/agent" that a child would run as. */
  child?: string;
  findings: Finding[];
}

/** The rule of a call that is refused for its form. The model can put that right, so it is not an action. */
export const MALFORMED = "syntax";

/** The strictest finding wins. This has no I/O, so a verdict can be explained without running anything. */
export function judge(
  authority: Authority,
  call: Pick<Call, "tool" | "arguments">,
  nowMs: number,
): Judgement {
  const { tool, latest, agents } = authority;
  if (!tool) return notGranted(authority, call.tool);

  const { values, problem } = checkArguments(tool, call.arguments);
  const shell = problem ? undefined : shellOf(authority, tool, values);
  const flaw = problem ?? (tool.shellArgument && shell?.syntaxError);
  if (flaw) return denial(MALFORMED, flaw, Effect.UNSPECIFIED);

  const effect = strictest(
    effectOf(tool, shell),
    effectOf(latest ?? tool, shell),
    authority.grant?.effect ?? Effect.READ,
  );
  const invoked = tool.kind.case === "delegation" ? delegatesOf(tool)[String(values.agent)] : undefined;
  const spawns = tool.kind.case === "prose" || tool.kind.case === "spawn";
  const child = spawns ? qualifiedName(authority.caller) : invoked;
  if (!latest || (invoked && !Object.values(delegatesOf(latest)).includes(invoked))) {
    const reason = `${invoked ?? tool.name} has been taken away from this agent since the run began.`;
    return denial("tools", reason, effect);
  }

  const subject: Subject = { tool: { ...tool, named: tool.named && latest.named }, values, effect, shell };
  const rules = byRules(authority, subject, nowMs);
  const table = byMode(authority, subject);
  const findings = [
    ...agents.flatMap((agent) => [...byBlockedTools(agent, subject), ...byHooks(agent, subject)]),
    ...[...new Set([tool, latest])].flatMap((version) => byTool(version, subject)),
    ...byGrants(authority, subject),
    ...rules,
    // Only the deployment's rules allow. They replace the mode's question, and never its proposal.
    ...(table.verdict === "ask" && rules.some(({ verdict }) => verdict === "allow") ? [] : [table]),
  ];
  const rank = ({ verdict }: Finding): number => VERDICTS.indexOf(verdict);
  return {
    ...findings.reduce((worst, next) => (rank(next) > rank(worst) ? next : worst)),
    effect,
    child,
    findings,
  };
}

function denial(rule: string, reason: string, effect: Effect): Judgement {
  const finding = { verdict: "deny" as const, rule, reason };
  return { ...finding, effect, findings: [finding] };
}

function notGranted({ agents }: Authority, name: string): Judgement {
  const blocker = agents.find(({ blockedTools }) => blockedTools.some((entry) => namesTool(entry, name)));
  const reason = `This agent has no tool named ${JSON.stringify(name)}${blocker ? ": it is blocked" : ""}.`;
  return denial(blocker ? `blockedTools:${qualifiedName(blocker)}` : "tools", reason, Effect.IRREVERSIBLE);
}

function effectOf(tool: ToolDefinition, shell: ShellReading | undefined): Effect {
  const declared = tool.effect || Effect.IRREVERSIBLE;
  if (!tool.shellArgument) return declared;
  return shell?.readsOnly ? Effect.READ : strictest(declared, Effect.WORKSPACE);
}

function shellOf(
  { programs }: Authority,
  { name, shellArgument, kind }: ToolDefinition,
  values: JsonObject,
): ShellReading | undefined {
  if (shellArgument) return readShell(String(values[shellArgument]), {}, programs);
  const act = kind.case === undefined ? actOf(name, values) : undefined;
  if (act) return readShell(act.source, act.variables, programs);
  if (kind.case !== "command") return undefined;
  return readShell(kind.value.script, commandVariables(kind.value.parameters, values), programs);
}

function delegatesOf({ kind }: ToolDefinition): Record<string, string> {
  return kind.case === "delegation" ? kind.value.agents : {};
}
