import type {
  Action,
  Approval,
  Briefed,
  ChatMessage,
  Delegated,
  Failure,
  Finished,
  Outcome,
  Run,
  Signed,
  Spend,
  Started,
  ToolUse,
  Usage,
} from "@watchbill/protocol";
import { callId, Effect, StopReason } from "@watchbill/protocol";
import { NO_SPEND, NO_USAGE } from "./spend.ts";

/** One call of the current turn. */
export interface CallState {
  id: string;
  use: ToolUse;
  /** Unspecified until it is known. */
  effect: Effect;
  approval?: Approval;
  decision?: Signed;
  /** Its approval has run out of time. */
  due?: boolean;
  delegated?: Delegated;
  /** The last message that its child is known to have been sent. */
  sent?: "start" | "cancel";
  outcome?: Outcome;
}

/** All that a run's entries say. */
export interface RunState {
  started: Started;
  briefed?: Briefed;
  /** What the model has been sent, and its last reply. It only grows. */
  transcript: ChatMessage[];
  turns: number;
  /** The last thing that the agent said: its answer, or its findings so far. */
  text: string;
  /** Why the last reply ended. Unspecified while another one is owed. */
  stop: StopReason;
  calls: CallState[];
  steering: string[];
  /** The ids of the inputs that have been taken. */
  inputs: Set<string>;

  /** These four include the children that have finished. */
  usage: Usage;
  spent: Spend;
  actions: Action[];
  children: Run[];

  /** For the model call in flight. */
  reserved?: Spend;
  /** Takeovers that may each have hidden a model call, and are not paid for yet. */
  lostCalls: number;
  /** The transcript's size as the provider last counted it, and how many messages that covered. */
  counted?: { tokens: number; messages: number };
  modelFailures: number;
  retryAtMs: number;

  patch?: string;
  halt?: Failure;
  parked: boolean;
  handedOver: boolean;
  finished?: Finished;
}

export function freshState(started: Started): RunState {
  return {
    started,
    transcript: [...started.messages],
    turns: 0,
    text: "",
    stop: StopReason.UNSPECIFIED,
    calls: started.applies
      ? [{ id: callId(started.id, 0, 0), use: started.applies, effect: Effect.UNSPECIFIED }]
      : [],
    steering: [],
    inputs: new Set(),
    usage: NO_USAGE,
    spent: NO_SPEND,
    actions: [],
    children: [],
    lostCalls: 0,
    modelFailures: 0,
    retryAtMs: 0,
    halt: started.refusal,
    parked: false,
    handedOver: false,
  };
}

/** A call of this turn that has no outcome yet. */
export function openCall(run: RunState, id: string): CallState | undefined {
  return run.calls.find((call) => call.id === id && !call.outcome);
}

export function awaitsPerson(call: CallState): call is CallState & { approval: Approval } {
  return call.approval !== undefined && !call.decision && !call.due && !call.delegated && !call.outcome;
}
