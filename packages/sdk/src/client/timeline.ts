// It imports only types, so that a browser can use it too.
import type { Approval, PlanStep, Question, RunEvent, Usage } from "./shapes.ts";

/** Times are in milliseconds since the epoch. What has no end is still going. */
interface Stretch {
  startMs: number;
  endMs?: number;
}

export interface TurnItem extends Stretch {
  kind: "turn";
  turn: number;
  /** It grows while the model writes. */
  text: string;
  reasoning: string;
  usage?: Usage;
}

export interface CallItem extends Stretch {
  kind: "call";
  id: string;
  tool: string;
  /** JSON, and the two ends of the result. Either may be cut: `Client.call` has them whole. */
  arguments: string;
  result?: string;
  /** running or waiting; then completed, failed or cancelled, or the state of its action if it is one. */
  state: string;
  verdict?: RunEvent["verdict"];
  approval?: Approval;
  question?: Question;
  /** For a person. */
  wait?: Stretch;
  /** When it was let run, which may be long after the model asked for it. */
  ranMs?: number;
  child?: Lane;
}

/** Steering, a fold, a retry or a commit. */
export interface NoteItem extends Stretch {
  kind: "note";
  event: RunEvent;
}

/** One run of a tree. */
export interface Lane extends Stretch {
  id: string;
  /** The agent, or the name that a spawned child was given. */
  name: string;
  task: string;
  depth: number;
  /** running, until it ends. */
  status: string;
  plan: PlanStep[];
  items: (TurnItem | CallItem | NoteItem)[];
  /** Its answer, once it has ended. */
  text?: string;
  usage?: Usage;
  error?: RunEvent["error"];
}

function msOf(time: string | undefined): number | undefined {
  return time ? Date.parse(time) : undefined;
}

/** A tree as its events have shown it. It changes in place, so that each event costs the same however many came before. */
export class Timeline {
  /** In the order in which they began. The first is the root. */
  readonly lanes = new Map<string, Lane>();
  readonly calls = new Map<string, CallItem>();
  readonly #turns = new Map<string, TurnItem>();

  add(event: RunEvent): void {
    const atMs = Date.parse(event.time);
    const lane = this.#lane(event, atMs);
    const call = this.calls.get(event.callId ?? "");
    if (event.turn) this.#addToTurn(lane, event, atMs);
    if (call) addToCall(call, event, atMs);
    switch (event.type) {
      case "run_start":
        Object.assign(lane, { task: event.text ?? "", startMs: msOf(event.startedAt) ?? atMs });
        break;
      case "tool_start": {
        const { callId: id = "", tool = "", arguments: input = "" } = event;
        const item: CallItem = { kind: "call", id, tool, arguments: input, state: "running", startMs: atMs };
        this.calls.set(id, item);
        lane.items.push(item);
        break;
      }
      case "child_start": {
        const child = this.#lane(
          { runId: event.callId ?? "", agentID: event.text?.replace(/^[\w-]+\//, "") ?? "" },
          atMs,
        );
        child.depth = lane.depth + 1;
        if (call) call.child = child;
        break;
      }
      case "plan":
        lane.plan = event.plan;
        break;
      case "step_start":
      case "step_done":
        lane.plan = lane.plan.map((one) =>
          one.step === event.step ? { ...one, status: event.status ?? "" } : one,
        );
        break;
      case "steered":
      case "folded":
      case "model_retry":
      case "commit":
        lane.items = lane.items.filter((item) => event.type !== "model_retry" || !this.#abandon(lane, item));
        lane.items.push({ kind: "note", event, startMs: atMs, endMs: atMs });
        break;
      case "error":
        lane.error = event.error;
        break;
      case "done":
        finish(lane, event, atMs);
        break;
    }
  }

  #lane({ runId: id, agentID: name }: Pick<RunEvent, "runId" | "agentID">, startMs: number): Lane {
    const lane = this.lanes.get(id) ?? {
      id,
      name,
      task: "",
      depth: 0,
      status: "running",
      plan: [],
      items: [],
      startMs,
    };
    this.lanes.set(id, lane);
    return lane;
  }

  /** The preview of a reply that broke off. */
  #abandon(lane: Lane, item: Lane["items"][number]): boolean {
    return item.kind === "turn" && !item.endMs && this.#turns.delete(`${lane.id} ${item.turn}`);
  }

  #addToTurn(lane: Lane, { type, turn = 0, text = "", ...event }: RunEvent, atMs: number): void {
    const key = `${lane.id} ${turn}`;
    const item = this.#turns.get(key) ?? { kind: "turn", turn, text: "", reasoning: "", startMs: atMs };
    if (!this.#turns.has(key)) {
      // A preview is not stored, so it can overtake the stored events of earlier turns.
      if (type === "text_delta" && turn > 1 && !this.#turns.get(`${lane.id} ${turn - 1}`)?.endMs) return;
      this.#turns.set(key, item);
      lane.items.push(item);
    }
    if (type === "text_delta" && !item.endMs) item.text += text;
    if (type === "text") item.text = text;
    if (type === "reasoning") item.reasoning = text;
    if (type !== "turn_complete") return;
    Object.assign(item, {
      startMs: msOf(event.startedAt) ?? atMs,
      endMs: msOf(event.endedAt) ?? atMs,
      usage: event.usage,
    });
  }
}

function addToCall(call: CallItem, event: RunEvent, atMs: number): void {
  const { type, approval, question, verdict } = event;
  call.verdict = verdict ?? call.verdict;
  if (call.endMs) return;
  if (approval || question) {
    Object.assign(call, { approval, question, state: "waiting", wait: call.wait ?? { startMs: atMs } });
  } else if (type === "approval_decided" || type === "question_answered" || type === "tool_end") {
    call.state = "running";
    if (call.wait) call.wait.endMs ??= atMs;
  }
  if (type !== "tool_end") return;
  call.state = event.status ?? (event.isError ? "failed" : "completed");
  Object.assign(call, {
    result: event.text,
    ranMs: msOf(event.startedAt),
    endMs: msOf(event.endedAt) ?? atMs,
  });
}

function finish(lane: Lane, { status = "completed", text, usage }: RunEvent, endMs: number): void {
  Object.assign(lane, { status, text, usage, endMs });
  const outcome = status === "completed" ? status : "failed";
  lane.plan = lane.plan.map((step) => (step.status === "in_progress" ? { ...step, status: outcome } : step));
  for (const item of lane.items) {
    if (item.kind === "call" && !item.endMs) item.state = "cancelled";
    item.endMs ??= endMs;
  }
}
