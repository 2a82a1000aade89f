import { qualifiedName } from "@watchbill/protocol";
import type { AgentSummary } from "@watchbill/sdk";
import { oneLine } from "./output.ts";
import { hang } from "./tree.ts";

/** Deeper agents begin a drawing of their own. */
const DEPTH_MAX = 8;

/** Who may invoke whom. Each agent is unfolded once, so the drawing has one line for each grant. */
export function drawDelegation(agents: AgentSummary[]): string[] {
  const targets = new Map(agents.map((agent) => [qualifiedName(agent), agent.canInvokeAgents]));
  const invoked = new Set([...targets.values()].flat());
  const drawn = new Set<string>();

  function draw(name: string, above: string[]): string[] {
    const label = oneLine(name, 200);
    const below = targets.get(name) ?? [];
    if (below.length === 0) return [label];
    if (above.includes(name)) return [`${label} (cycle)`];
    if (drawn.has(name)) return [`${label} (see above)`];
    if (above.length === DEPTH_MAX) return [`${label} (see below)`];
    drawn.add(name);
    return [label, ...hang(below.map((target) => draw(target, [...above, name])))];
  }

  return [...targets.keys()]
    .filter((name) => targets.get(name)?.length)
    .sort((a, b) => Number(invoked.has(a)) - Number(invoked.has(b)))
    .flatMap((name) => (drawn.has(name) ? [] : draw(name, [])));
}
