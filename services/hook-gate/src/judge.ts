import type { JsonObject } from "@bufbuild/protobuf";
import {
  type Call,
  commandVariables,
  Effect,
  qualifiedName,
  strictest,
  type ToolDefinition,
} from "@watchbill/protocol";
import { checkArguments } from "./arguments.ts";
import type { Authority } from "./authority.ts";
import { namesTool } from "./hooks/bound.ts";
import { byBlockedTools, byHooks, byMode, byTool, type Finding, type Subject, VERDICTS } from "./rules.ts";
import { readShell, type ShellReading } from "./shell/index.ts";

export interface Judgement extends Finding {
  effect: Effect;
  /** The "space/agent" that a child would run as. */
  child?: string;
}

/** The rule of a call that is refused for its form. The model can put that right, so it is not an action. */
export const MALFORMED = "syntax";

/** The strictest finding wins. This has no I/O, so a verdict can be explained without running anything. */
export function judge(authority: Authority, call: Pick<Call, "tool" | "arguments">): Judgement {
  const { tool, latest, agents } = authority;
  if (!tool) return notGranted(authority, call.tool);

  const { values, problem } = checkArguments(tool, call.arguments);
  const shell = problem ? undefined : shellOf(tool, values);
  const flaw = problem ?? (tool.shellArgument && shell?.syntaxError);
  if (flaw) return { verdict: "deny", rule: MALFORMED, reason: flaw, effect: Effect.UNSPECIFIED };

  const effect = strictest(effectOf(tool, shell), effectOf(latest ?? tool, shell));
  const invoked = tool.kind.case === "delegation" ? delegatesOf(tool)[String(values.agent)] : undefined;
  const spawns = tool.kind.case === "prose" || tool.kind.case === "spawn";
  const child = spawns ? qualifiedName(authority.caller) : invoked;
  if (!latest || (invoked && !Object.values(delegatesOf(latest)).includes(invoked))) {
    const reason = `${invoked ?? tool.name} has been taken away from this agent since the run began.`;
    return { verdict: "deny", rule: "tools", reason, effect };
  }

  const subject: Subject = { tool: { ...tool, named: tool.named && latest.named }, effect, shell };
  const findings = [
    ...agents.flatMap((agent) => [...byBlockedTools(agent, subject), ...byHooks(agent, subject)]),
    ...byTool(tool, subject),
    ...byTool(latest, subject),
    byMode(authority, subject),
  ];
  const rank = ({ verdict }: Finding): number => VERDICTS.indexOf(verdict);
  return { ...findings.reduce((worst, next) => (rank(next) > rank(worst) ? next : worst)), effect, child };
}

function notGranted({ agents }: Authority, name: string): Judgement {
  const blocker = agents.find(({ blockedTools }) => blockedTools.some((entry) => namesTool(entry, name)));
  return {
    verdict: "deny",
    rule: blocker ? `blockedTools:${qualifiedName(blocker)}` : "tools",
    reason: `This agent has no tool named ${JSON.stringify(name)}${blocker ? ": it is blocked" : ""}.`,
    effect: Effect.IRREVERSIBLE,
  };
}

function effectOf(tool: ToolDefinition, shell: ShellReading | undefined): Effect {
  const declared = tool.effect || Effect.IRREVERSIBLE;
  if (!tool.shellArgument) return declared;
  return shell?.readsOnly ? Effect.READ : strictest(declared, Effect.WORKSPACE);
}

function shellOf({ shellArgument, kind }: ToolDefinition, values: JsonObject): ShellReading | undefined {
  const variables = kind.case === "command" ? commandVariables(kind.value.parameters, values) : {};
  if (!shellArgument) return kind.case === "command" ? readShell(kind.value.script, variables) : undefined;
  const parameter =
    kind.case === "command" ? kind.value.parameters.find(({ name }) => name === shellArgument) : undefined;
  return readShell(String(parameter ? variables[parameter.variable] : values[shellArgument]));
}

function delegatesOf({ kind }: ToolDefinition): Record<string, string> {
  return kind.case === "delegation" ? kind.value.agents : {};
}
