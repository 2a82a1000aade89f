import type { CallItem, Lane, RunEvent } from "@watchbill/sdk";
import { count, tokensOf } from "./figures.ts";

/** One thing that took time, as the waterfall and the report's timeline both list it. */
export interface Step {
  kind: "agent" | "model" | "tool" | "wait" | "note";
  lane: Lane;
  label: string;
  state: string;
  startMs: number;
  /** Absent while it goes on. */
  endMs?: number;
  call?: CallItem;
  steps: Step[];
}

function describeNote({ type, text, status, error, output }: RunEvent): string {
  if (type === "steered") return `steered: ${text}`;
  if (type === "folded") return "folded its conversation";
  if (type === "commit") return `committed ${JSON.stringify(output) ?? "a large value"}`;
  return `${status === "fallback" ? "turns to its fallback model" : "tries its model again"}: ${error?.message}`;
}

export function describeVerdict({ verdict, rule, decidedBy }: NonNullable<CallItem["verdict"]>): string {
  return `${verdict} (${rule})${decidedBy.length > 0 ? `, decided by ${decidedBy.join(", ")}` : ""}`;
}

function stepsOfCall(lane: Lane, call: CallItem, heldUp: boolean): Step[] {
  const { wait, child, question, tool, state, endMs } = call;
  const steps: Step[] = [];
  const waitEndMs = wait?.endMs ?? endMs;
  if (wait) {
    const label = question ? `wait: answer to ${question.text}` : `wait: approval of ${tool}`;
    const { startMs } = wait;
    steps.push({
      kind: "wait",
      lane,
      label,
      state: waitEndMs ? "" : "waiting",
      startMs,
      endMs: waitEndMs,
      steps: [],
    });
  }
  // A child that never began has no end of its own.
  if (child) return [...steps, { ...stepOf(child), call, ...(endMs && !child.endMs && { state, endMs }) }];
  // A call that never ran took no time, however long it stood behind others.
  const startMs = call.ranMs ?? endMs ?? waitEndMs ?? call.startMs;
  const label = `${tool} ${call.arguments}`;
  const shown = state === "running" && heldUp ? "queued" : state;
  return [...steps, { kind: "tool", lane, label, state: shown, startMs, endMs, call, steps: [] }];
}

export function stepOf(lane: Lane): Step {
  let heldUp = false;
  const steps = lane.items.flatMap((item): Step[] => {
    const common = { lane, startMs: item.startMs, endMs: item.endMs, steps: [] };
    if (item.kind === "note")
      return [{ ...common, kind: "note", label: describeNote(item.event), state: "" }];
    if (item.kind === "turn") {
      const label = `turn ${item.turn}${item.usage ? `, ${count(tokensOf(item.usage), "token")}` : ""}`;
      return [{ ...common, kind: "model", label, state: item.endMs ? "" : "running" }];
    }
    heldUp ||= item.state === "waiting";
    return stepsOfCall(lane, item, heldUp);
  });
  const open = steps.filter(({ endMs, state }) => !endMs && state !== "queued");
  const waits = !lane.endMs && open.length > 0 && open.every(({ state }) => state === "waiting");
  const { name: label, startMs, endMs } = lane;
  return { kind: "agent", lane, label, state: waits ? "waiting" : lane.status, startMs, endMs, steps };
}

export function flatten(step: Step): Step[] {
  return [step, ...step.steps.flatMap(flatten)];
}

/** Whether somebody who reads only a few steps should read this one. */
export function isNotable({ kind, state, call }: Step): boolean {
  const routine = state === "" || state === "completed";
  return kind === "wait" || !routine || (call?.verdict !== undefined && call.verdict.verdict !== "allow");
}

/** How long it took, or has taken. A call that has not been let run has taken no time. */
export function lengthMs({ kind, state, startMs, endMs }: Step, nowMs: number): number | undefined {
  const unstarted = kind === "tool" && (state === "waiting" || state === "queued");
  return kind === "note" || unstarted ? undefined : (endMs ?? nowMs) - startMs;
}
