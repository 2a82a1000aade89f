import { type RunEvent, Timeline } from "@watchbill/sdk";
import { expect, test } from "vitest";
import { drawWaterfall } from "./waterfall.ts";

const HOURS_MS = 3 * 3_600_000;
const at = (ms: number): string => new Date(1e12 + ms).toISOString();

function timelineOf(events: [ms: number, runId: string, type: string, more?: object][]): Timeline {
  const timeline = new Timeline();
  for (const [ms, runId, type, more] of events)
    timeline.add({ type, runId, agentID: runId, time: at(ms), plan: [], ...more } as RunEvent);
  return timeline;
}

test.each([80, 133])("hours of waiting leave room for milliseconds of work in %i columns", (width) => {
  const timeline = timelineOf([
    [0, "a", "run_start"],
    [40, "a", "turn_complete", { turn: 1, startedAt: at(0) }],
    [40, "a", "tool_start", { callId: "c", tool: "bash", arguments: "x".repeat(500) }],
    [40, "a", "approval_requested", { callId: "c", approval: {} }],
    [HOURS_MS + 40, "a", "approval_decided", { callId: "c" }],
    [HOURS_MS + 80, "a", "tool_end", { callId: "c", startedAt: at(HOURS_MS + 40) }],
    [HOURS_MS + 80, "a", "done"],
  ]);
  const lines = drawWaterfall(timeline, { width, rowsMax: 20 });
  expect(lines.join("\n")).toMatch(/40ms ▒{9,}\n.*3h 0m +░{3,7}\n.*40ms +█{9,}\n.*shortened +≈$/);
  expect(Math.max(...lines.map(({ length }) => length))).toBe(width);
});

test("a tree of 200 agents keeps every agent and the one failure", () => {
  const children = Array.from({ length: 199 }, (_, n): Parameters<typeof timelineOf>[0] => [
    [n, "a", "tool_start", { callId: `k${n}` }],
    [n, "a", "child_start", { callId: `k${n}`, text: "kid" }],
    ...Array.from({ length: 25 }, (_, c): Parameters<typeof timelineOf>[0] => [
      [n, `k${n}`, "tool_start", { callId: `k${n}-${c}`, tool: "read" }],
      [n + 1, `k${n}`, "tool_end", { callId: `k${n}-${c}`, isError: n === 7 && c === 3 }],
    ]).flat(),
    [n + 1, `k${n}`, "done"],
  ]);
  const timeline = timelineOf([[0, "a", "run_start"], ...children.flat(), [200, "a", "done"]]);
  const lines = drawWaterfall(timeline, { width: 80, rowsMax: 220 });
  expect(lines).toHaveLength(222);
  expect(lines.filter((line) => line.includes("✓"))).toHaveLength(200);
  expect(lines.filter((line) => line.includes("failed"))).toHaveLength(1);
  expect(lines.at(-1)).toContain("4,955 rows left out");
});
