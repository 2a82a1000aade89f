import type { JsonValue } from "@bufbuild/protobuf";
import { isWithin } from "@watchbill/protocol";
import type { Approval, PlanStep, Question, RunEvent } from "./shapes.ts";

export interface SessionToolCall {
  id: string;
  runId: string;
  agentID: string;
  tool: string;
  /** An object, or the model's text if that is not JSON or was cut for its length. */
  arguments: JsonValue;
  /** running or waiting; then completed, failed or cancelled, or the state of its action if it is one. */
  state: string;
  /** The start and the end of a long result. */
  result?: string;
}

/** What a run's events have shown so far. The text and the plan are its own; the rest covers its descendants. */
export interface SessionState {
  /** The latest reply, which grows as the model writes it. At the end, the answer. */
  text: string;
  reasoning: { runId: string; agentID: string; turn: number; text: string }[];
  toolCalls: SessionToolCall[];
  plan: PlanStep[];
  /** Those that are pending. */
  approvals: Approval[];
  questions: Question[];
}

export interface Observed extends SessionState {
  /** The turn that `text` is from, and whether more of it may come. */
  reply: { turn: number; open: boolean };
}

export const UNSEEN: Observed = {
  text: "",
  reasoning: [],
  toolCalls: [],
  plan: [],
  approvals: [],
  questions: [],
  reply: { turn: 0, open: false },
};

function readArguments(text = ""): JsonValue {
  try {
    return JSON.parse(text || "{}");
  } catch {
    return text;
  }
}

/** Changes the calls that have no result yet. Whatever they waited for is over. */
function move(
  seen: Observed,
  chosen: (id: string) => boolean,
  change: Partial<SessionToolCall>,
): Partial<Observed> {
  return {
    toolCalls: seen.toolCalls.map((call) =>
      chosen(call.id) && call.result === undefined ? { ...call, ...change } : call,
    ),
    approvals: seen.approvals.filter(({ id }) => !chosen(id)),
    questions: seen.questions.filter(({ id }) => !chosen(id)),
  };
}

function ofTree(seen: Observed, event: RunEvent): Partial<Observed> {
  const { type, runId, agentID, turn = 0, text = "", tool = "", status, approval, question } = event;
  const id = question?.id ?? event.callId ?? "";
  const set = (change: Partial<SessionToolCall>): Partial<Observed> =>
    move(seen, (one) => one === id, change);
  switch (type) {
    case "reasoning":
      return { reasoning: [...seen.reasoning, { runId, agentID, turn, text }] };
    case "tool_start": {
      const call = { id, runId, agentID, tool, arguments: readArguments(event.arguments), state: "running" };
      return { toolCalls: [...seen.toolCalls, call] };
    }
    case "approval_requested":
    case "question_asked":
      return {
        ...set({ state: "waiting" }),
        ...(approval && { approvals: [...seen.approvals.filter((one) => one.id !== id), approval] }),
        ...(question && { questions: [...seen.questions, question] }),
      };
    case "approval_decided":
    case "question_answered":
      return set({ state: "running" });
    case "tool_end":
      return set({ state: status ?? (event.isError ? "failed" : "completed"), result: text });
    case "done":
      return move(seen, (one) => one !== runId && isWithin(one, runId), { state: status, result: "" });
    default:
      return {};
  }
}

/** Previews of text are not stored, so they can come before or after the stored events around them. */
function ofRun(
  { reply, ...seen }: Observed,
  { type, turn = 0, text = "", ...event }: RunEvent,
): Partial<Observed> {
  switch (type) {
    case "text_delta":
      if (turn > reply.turn) return { text, reply: { turn, open: true } };
      return turn === reply.turn && reply.open ? { text: seen.text + text } : {};
    case "text":
      return turn >= reply.turn ? { text, reply: { turn, open: false } } : {};
    case "model_retry":
      return reply.open ? { text: "" } : {};
    case "done":
      return { text };
    case "plan":
      return { plan: event.plan };
    case "step_start":
    case "step_done": {
      const status = event.status ?? (type === "step_start" ? "in_progress" : "completed");
      return { plan: seen.plan.map((step) => (step.step === event.step ? { ...step, status } : step)) };
    }
    default:
      return {};
  }
}

/** The state of the run `id` after one more event. The earlier state is left as it was. */
export function observe(id: string, seen: Observed, event: RunEvent): Observed {
  return { ...seen, ...ofTree(seen, event), ...(event.runId === id && ofRun(seen, event)) };
}
