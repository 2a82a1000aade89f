import { type AgentDefinition, type Hook, RESOURCE_MARK } from "@watchbill/protocol";
import picomatch from "picomatch";

export type Check = Exclude<Hook["check"], { case: undefined }>;

/** One hook that applies to a call, and the agent that it comes from. */
export interface Bound<Kind extends Check["case"]> {
  agent: AgentDefinition;
  hook: Hook;
  check: Extract<Check, { case: Kind }>["value"];
}

/** A restriction on a resource's tool holds when a second resource gives that tool a longer name. */
export function namesTool(glob: string, tool: string): boolean {
  const [plain = tool] = tool.split(RESOURCE_MARK);
  return (
    glob === tool ||
    glob === plain ||
    (glob.includes("*") && [tool, plain].some((name) => picomatch.isMatch(name, glob)))
  );
}

export function hooksOn(agent: AgentDefinition, tool: string): Hook[] {
  return agent.hooks.filter((hook) => hook.tools.some((glob) => namesTool(glob, tool)));
}

/** The hooks of one kind that bind a call. */
export function bound<Kind extends Check["case"]>(
  agents: AgentDefinition[],
  tool: string,
  kind: Kind,
): Bound<Kind>[] {
  return agents.flatMap((agent) =>
    hooksOn(agent, tool).flatMap((hook) =>
      hook.check.case === kind ? [{ agent, hook, check: hook.check.value as Bound<Kind>["check"] }] : [],
    ),
  );
}
