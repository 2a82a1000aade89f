import type { Timeline } from "@watchbill/sdk";
import { count, duration } from "../report/figures.ts";
import { describeVerdict, flatten, lengthMs, type Step, stepOf } from "../report/steps.ts";
import { type Axis, axisOf, type Span } from "./axis.ts";
import { fit, paint } from "./output.ts";
import { drawPlan } from "./plan.ts";
import { type Row, rowsOf } from "./rows.ts";
import { markOf } from "./tree.ts";

interface Canvas {
  width: number;
  rowsMax: number;
  /** Each agent shows what it is writing and its plan, while it runs. */
  live?: boolean;
}

const INKS = {
  agent: ["─", "dim"],
  wait: ["░", "yellow"],
  model: ["▒", "magenta"],
  tool: ["█", "cyan"],
  note: ["·", "dim"],
} as const;
const STATE_WIDTH = 9;
const TIME_WIDTH = 7;
const BAD = ["failed", "denied", "cancelled", "uncertain"];

/** An agent's bar has its own calls on it, so it still tells when their rows are left out. */
function drawBar(step: Step, { place }: Axis, cells: number, nowMs: number): string {
  const bar = Array<string>(cells).fill(" ");
  for (const one of [step, ...step.steps.filter(({ kind }) => kind !== "agent" && kind !== "note")]) {
    if (one.kind === "tool" && lengthMs(one, nowMs) === undefined) continue;
    const from = Math.min(cells - 1, Math.round(place(one.startMs) * cells));
    const [ink, colour] = INKS[one.kind];
    bar.fill(paint(colour, ink), from, Math.max(from + 1, Math.round(place(one.endMs ?? nowMs) * cells)));
  }
  return bar.join("").trimEnd();
}

function notesOf({ kind, lane, call }: Step, width: number, live: boolean | undefined): string[] {
  const { verdict } = call ?? {};
  const judged = verdict && (verdict.verdict !== "allow" || verdict.decidedBy.length > 0);
  const why = verdict?.verdict === "deny" ? `: ${verdict.reason}` : "";
  const notes = judged ? [describeVerdict(verdict) + why] : [];
  if (kind === "agent" && lane.depth > 0 && lane.error)
    notes.push(`${lane.error.code}: ${lane.error.message}`);
  const going = kind === "agent" && !lane.endMs;
  const turn = going && live ? lane.items.at(-1) : undefined;
  if (turn?.kind === "turn" && turn.text) notes.push(turn.text.slice(-width));
  const plan = going && (live || lane.depth > 0) ? drawPlan(lane.plan, width - 10) : [];
  return [...notes.map((text) => paint("dim", fit(text, width).trimEnd())), ...plan];
}

/** The tree of agents with their calls, and beside it a bar for each. */
export function drawWaterfall(timeline: Timeline, { width, rowsMax, live }: Canvas): string[] {
  const [lane] = timeline.lanes.values();
  if (!lane) return [];
  const root = stepOf(lane);
  const steps = flatten(root);
  const nowMs = lane.endMs ?? Math.max(Date.now(), lane.startMs);
  const work = steps.flatMap(({ kind, startMs, endMs }): Span[] =>
    (kind === "model" || kind === "tool") && endMs ? [[startMs, endMs]] : [],
  );
  const axis = axisOf([lane.startMs, nowMs], work);
  const cells = Math.floor(width * 0.3);
  const labelWidth = width - cells - STATE_WIDTH - TIME_WIDTH - 3;

  function draw({ step, lead, rail }: Row): string[] {
    const mark = step.kind === "agent" ? `${markOf(step.state)} ` : "";
    const indent = lead.slice(-(labelWidth - 10));
    const label = fit(step.label, labelWidth - indent.length - (mark ? 2 : 0));
    const state =
      (step.kind === "tool" && step.state === "completed" && step.call?.verdict?.verdict) || step.state;
    const ms = lengthMs(step, nowMs);
    const columns = [
      indent + mark + (mark ? paint("bold", label) : label),
      paint(BAD.includes(state) ? "red" : "reset", fit(state, STATE_WIDTH)),
      (ms === undefined ? "" : duration(ms)).padStart(TIME_WIDTH),
      drawBar(step, axis, cells, nowMs),
    ];
    const notes = notesOf(step, Math.max(20, width - rail.length), live);
    return [columns.join(" ").trimEnd(), ...notes.map((line) => rail + line)];
  }

  const rows = rowsOf(root, rowsMax);
  const ruler = Array<string>(cells).fill(" ");
  for (const [fromMs, toMs] of axis.cuts)
    ruler[Math.min(cells - 1, Math.floor(axis.place((fromMs + toMs) / 2) * cells))] = "≈";
  const key = `▒ model  █ tool  ░ wait${axis.cuts.length > 0 ? "  ≈ time shortened" : ""}`;
  const left = steps.length - rows.length;
  return [
    ...rows.flatMap(draw),
    paint("dim", (key.padEnd(width - cells) + ruler.join("")).trimEnd()),
    ...(left > 0
      ? [paint("dim", `${count(left, "row")} left out. \`watchbill runs export\` has more.`)]
      : []),
  ];
}
