import { expect, test } from "vitest";
import { observe, UNSEEN } from "./observe.ts";

const delta = (turn, text) => ({ type: "text_delta", turn, text });
const start = (callId, input = "{}") => ({ type: "tool_start", callId, tool: "read", arguments: input });
const asked = { type: "question_asked", callId: "r~1-0", question: { id: "r~1-0" } };
const plan = { type: "plan", plan: [1, 2, 3].map((step) => ({ step, status: "pending" })) };

test.each([
  { why: "text grows", events: [delta(1, "a"), delta(1, "b")], shows: { text: "ab" } },
  {
    why: "a late preview adds nothing",
    events: [{ type: "text", turn: 1, text: "ab" }, delta(1, "b")],
    shows: { text: "ab" },
  },
  {
    why: "an early preview is kept",
    events: [delta(2, "new"), { type: "text", turn: 1, text: "old" }],
    shows: { text: "new" },
  },
  {
    why: "a retry starts the text again",
    events: [delta(1, "a"), { type: "model_retry" }, delta(1, "b")],
    shows: { text: "b" },
  },
  {
    why: "a child's reasoning is shown, but not its text or plan",
    events: [delta(1, "a"), plan, { type: "reasoning", text: "Hm." }].map((event) => ({
      ...event,
      runId: "r~1-0",
    })),
    shows: { text: "", plan: [], reasoning: [{ runId: "r~1-0", text: "Hm." }] },
  },
  {
    why: "steps move",
    events: [plan, { type: "step_done", step: 1, status: "failed" }, { type: "step_start", step: 2 }],
    shows: { plan: [{ status: "failed" }, { status: "in_progress" }, { status: "pending" }] },
  },
  {
    why: "broken arguments stay text",
    events: [start("r~1-0", '{"pa')],
    shows: { toolCalls: [{ arguments: '{"pa' }] },
  },
  {
    why: "a question waits",
    events: [start("r~1-0"), asked],
    shows: { questions: [{ id: "r~1-0" }], toolCalls: [{ state: "waiting" }] },
  },
  {
    why: "a question that expires is no longer pending",
    events: [start("r~1-0"), asked, { type: "tool_end", callId: "r~1-0", isError: true, text: "No answer." }],
    shows: { questions: [], toolCalls: [{ state: "failed", result: "No answer." }] },
  },
  {
    why: "a child's end closes its own calls, and not the call that started it",
    events: [start("r~1-0"), start("r~1-0~1-0"), { type: "done", runId: "r~1-0", status: "cancelled" }],
    shows: { toolCalls: [{ state: "running" }, { state: "cancelled" }] },
  },
])("$why", ({ events, shows }) => {
  expect(events.reduce((seen, event) => observe("r", seen, { runId: "r", ...event }), UNSEEN)).toMatchObject(
    shows,
  );
});
