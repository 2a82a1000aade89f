import type { JsonObject } from "@bufbuild/protobuf";
import { grantsOf, holdsSandbox } from "@watchbill/platform";
import {
  type AgentDefinition,
  type Approvers,
  Effect,
  effectName,
  type Hook,
  Mode,
  mayUse,
  modeName,
  qualifiedName,
  splitName,
  type ToolDefinition,
} from "@watchbill/protocol";
import { hooksOn, namesTool } from "../hooks/bound.ts";
import type { ShellReading } from "../shell/index.ts";
import type { Authority } from "./authority.ts";

/** From the loosest to the strictest. "record" keeps the call as a proposal and does not run it. */
export const VERDICTS = ["allow", "ask", "record", "deny"] as const;

export interface Finding {
  verdict: (typeof VERDICTS)[number];
  rule: string;
  reason: string;
  approvers?: Approvers;
}

/** A well-formed call to a tool that was granted. */
export interface Subject {
  tool: ToolDefinition;
  values: JsonObject;
  effect: Effect;
  /** What it would run in a shell, if anything. */
  shell?: ShellReading;
}

export function targetOf(tool: Partial<ToolDefinition> & { name: string }): {
  resource: string;
  operation: string;
} {
  return { resource: tool.resource || "workspace", operation: tool.operation || tool.name };
}

/** What each mode does with each class of effect. */
export function byMode({ mode, modeFrom }: Authority, { tool, effect, shell }: Subject): Finding {
  const say = (verdict: Finding["verdict"], reason: string): Finding => ({
    verdict,
    rule: `mode:${modeName(mode)}`,
    reason,
  });
  if (effect === Effect.READ) return say("allow", "It changes nothing.");
  const because = `The call's effect is ${effectName(effect)}, and ${modeFrom} set the mode ${modeName(mode)}.`;
  if (mode === Mode.PROPOSE) return say("record", because);
  if (mode !== Mode.AUTO) return say("ask", because);
  if (shell?.danger) return say("ask", `The command ${shell.danger}.`);
  const trusted = effect === Effect.WORKSPACE || (effect === Effect.IDEMPOTENT && tool.named);
  return say(trusted ? "allow" : "ask", because);
}

export function byTool({ name, readsOnly, alwaysConfirm }: ToolDefinition, { effect }: Subject): Finding[] {
  if (readsOnly && effect !== Effect.READ) {
    return [{ verdict: "deny", rule: "restricted", reason: `This agent may use ${name} only to read.` }];
  }
  return alwaysConfirm ? [{ verdict: "ask", rule: "confirm", reason: `${name} always asks.` }] : [];
}

/** Every space on the way must have the grant, or one could reach another's resources by invoking its agents. */
export function byGrants(
  { lineage, resources, code, grant, caller }: Authority,
  { tool, effect }: Subject,
): Finding[] {
  if (!tool.resource && !grant) return [];
  const reachers = [caller.space, ...(grant?.spaces ?? [])];
  const grants = tool.resource
    ? grantsOf({ resources, code }, tool.resource)
    : { spaces: reachers, writers: reachers };
  const stranger = lineage
    .map((name) => splitName(name).space)
    .find((space) => !grants || !mayUse(grants, space, effect));
  if (stranger === undefined) return [];
  const what = tool.resource
    ? `${effect === Effect.READ ? "read" : "change"} ${tool.resource}`
    : `use what it grants to ${tool.name}`;
  return [
    { verdict: "deny", rule: "grants", reason: `The deployment does not let the space ${stranger} ${what}.` },
  ];
}

function blocks(entry: string, { tool, effect, shell }: Subject): "yes" | "maybe" | "no" {
  if (namesTool(entry, tool.name)) return "yes";
  // The gate never sees the commands that a tool in code runs, so any of them could be the blocked one.
  if (holdsSandbox(tool.resource)) return entry === "bash" ? "yes" : "maybe";
  if (!shell) return "no";
  if (tool.shellArgument && entry === "bash") return "yes";
  // Any shell command that is not a read could do what these two tools do.
  if (tool.shellArgument && effect !== Effect.READ && (entry === "write" || entry === "edit")) return "maybe";
  return shell.matches(entry);
}

export function byBlockedTools(agent: AgentDefinition, subject: Subject): Finding[] {
  return agent.blockedTools.flatMap((entry): Finding[] => {
    const match = blocks(entry, subject);
    const rule = `blockedTools:${qualifiedName(agent)}`;
    const reason = `${qualifiedName(agent)} blocks "${entry}" for itself and the agents below it`;
    if (match === "yes") return [{ verdict: "deny", rule, reason: `${reason}.` }];
    return match === "maybe"
      ? [{ verdict: "ask", rule, reason: `${reason}, and this command could do that.` }]
      : [];
  });
}

function objects({ check }: Hook, { tool, effect, shell }: Subject): boolean {
  if (check.case === "confirmUser") return effect >= check.value.from;
  // A hook that a newer registry wrote, and that this gate cannot read.
  if (check.case === undefined) return true;
  // The others need I/O, and have their say later.
  if (check.case !== "confirmCommands") return false;
  if (holdsSandbox(tool.resource)) return true;
  const { patterns } = check.value;
  if (!shell || patterns.length === 0) return shell?.danger !== undefined;
  return patterns.some((pattern) => shell.matches(pattern) !== "no");
}

export function byHooks(agent: AgentDefinition, subject: Subject): Finding[] {
  return hooksOn(agent, subject.tool.name)
    .filter((hook) => objects(hook, subject))
    .map(({ check, message }) => ({
      verdict: check.case ? "ask" : "deny",
      rule: `hook:${qualifiedName(agent)}`,
      reason: message || `A hook of ${qualifiedName(agent)} asks for confirmation.`,
    }));
}
