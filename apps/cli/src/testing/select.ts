import { splitName } from "@watchbill/protocol";
import { fits } from "./match.ts";

interface Selector {
  tool?: string;
  agent?: string;
  arguments?: unknown;
}

export interface Selectable {
  tool: string;
  /** "space/agent", or the id alone. */
  agent: string;
  arguments?: unknown;
}

export function isAgent(name: string, agent: string): boolean {
  return name === agent || name === splitName(agent).id;
}

export function selects(selector: Selector, call: Selectable): boolean {
  return (
    (selector.tool ?? call.tool) === call.tool &&
    isAgent(selector.agent ?? call.agent, call.agent) &&
    fits(selector.arguments ?? {}, call.arguments ?? {})
  );
}

/** An argument counts for more than the tool, and the tool for more than the agent. */
function detail({ tool, agent, arguments: values }: Selector): number {
  return 4 * Object.keys(values ?? {}).length + (tool ? 2 : 0) + (agent ? 1 : 0);
}

/** Hands out prepared answers. Of those that fit a call, the most specific are given in turn, and the last again. */
export function dispenser<Entry extends Selector>(entries: Entry[]): (call: Selectable) => Entry | undefined {
  const given = new Set<Entry>();
  return (call) => {
    const fitting = entries.filter((entry) => selects(entry, call));
    const most = Math.max(...fitting.map(detail));
    const closest = fitting.filter((entry) => detail(entry) === most);
    const entry = closest.find((one) => !given.has(one)) ?? closest.at(-1);
    if (entry) given.add(entry);
    return entry;
  };
}
