import type { CallItem, Lane } from "@watchbill/sdk/timeline";

/** An agent, or one of its calls. */
export interface Row {
  id: string;
  depth: number;
  lane: Lane;
  call?: CallItem;
}

/** Depth first. A call that started a child is shown as that child, and one that waits is always shown. */
export function rowsOf(lane: Lane, withCalls: boolean, rows: Row[] = []): Row[] {
  rows.push({ id: lane.id, depth: lane.depth, lane });
  for (const call of lane.items) {
    if (call.kind !== "call") continue;
    if (call.child) rowsOf(call.child, withCalls, rows);
    else if (withCalls || call.state === "waiting")
      rows.push({ id: call.id, depth: lane.depth + 1, lane, call });
  }
  return rows;
}

/** An agent waits when one of its own calls does, or when all that it has open are children that wait. */
export function stateOf({ status, items }: Lane): string {
  if (status !== "running") return status;
  const open = items.filter((item) => item.kind === "call" && !item.endMs) as CallItem[];
  const isStuck = ({ child }: CallItem): boolean => child !== undefined && stateOf(child) === "waiting";
  return open.some(({ state }) => state === "waiting") || (open.length > 0 && open.every(isStuck))
    ? "waiting"
    : status;
}

/** The start of a call's values, without their names. The JSON may be cut, so it is not parsed. */
export function gistOf(call: CallItem): string {
  return call.arguments
    .slice(0, 200)
    .replace(/^\{|\}$|"\w+":\s*/g, "")
    .replace(/,(?=["[{])/g, " ")
    .replace(/(?<!\\)"/g, "");
}
