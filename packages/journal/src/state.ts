import type { Value } from "@bufbuild/protobuf/wkt";
import type {
  Action,
  Answer,
  Approval,
  Block,
  Briefed,
  ChatMessage,
  Delegated,
  Failure,
  Finished,
  Outcome,
  PlanStep,
  Prompted,
  Question,
  Response,
  Run,
  Signed,
  Spend,
  Started,
  ToolUse,
  Usage,
} from "@watchbill/protocol";
import { callId, Effect, parentOf, StopReason } from "@watchbill/protocol";
import { NO_SPEND, NO_USAGE } from "./spend.ts";

/** One call of the current turn. */
export interface CallState {
  id: string;
  use: ToolUse;
  /** Unspecified until it is known. */
  effect: Effect;
  approval?: Approval;
  decision?: Signed;
  /** The agent's code made it, so it is no part of the conversation. */
  aside?: boolean;
  question?: Question;
  response?: Response;
  /** Its wait for a person has run out of time. */
  due?: boolean;
  delegated?: Delegated;
  /** The last message that its child is known to have been sent. */
  sent?: "start" | "cancel";
  outcome?: Outcome;
  /** When it first went to the gate, when an approval was asked for, and when it was last judged. */
  startMs?: number;
  askedMs?: number;
  judgedMs?: number;
}

/** One reply, and its calls that were run. */
export interface Turn {
  blocks: Block[];
  calls: CallState[];
}

/** What an agent's code has decided and been told. */
interface CodeState {
  /** JSON, as of its last checkpoint, and its calls and turns since then. */
  state?: string;
  calls: CallState[];
  turns: Turn[];
  /** Since the model last replied. */
  directives: number;
  /** The model is to be asked. */
  asking?: { note: string };
  tools?: string[];
  window?: number;
}

/** All that a run's entries say. */
export interface RunState {
  started: Started;
  briefed?: Briefed;
  /** What the model has been sent, and its last reply. It only grows, except at a fold. */
  transcript: ChatMessage[];
  /** Where the run's own request stands. In a follow-up or a fork, another run's conversation comes first. */
  requestAt: number;
  turns: number;
  /** The last thing that the agent said: its answer, or its findings so far. */
  text: string;
  /** Why the last reply ended. Unspecified while another one is owed. */
  stop: StopReason;
  reply: Block[];
  calls: CallState[];
  /** How many ids this turn has given to calls. */
  callCount: number;
  /** The last reply's calls, while they wait for the agent's code. */
  held?: ToolUse[];
  /** A fold has already put this turn's results in the transcript. */
  paired: boolean;
  /** Answers in a row that were turned down. */
  repairs: number;
  /** Fingerprints of the last few turns, and how many turns in a row have repeated one. */
  recent: string[];
  stale: number;
  plan: PlanStep[];
  code: CodeState;
  answer?: Answer;
  commits: Value[];
  steering: string[];
  /** The ids of the inputs that have been taken. */
  inputs: Set<string>;
  /** The message behind each tenure that was traced. */
  leases: string[];

  /** These four include the children that have finished. */
  usage: Usage;
  spent: Spend;
  actions: Action[];
  children: Run[];

  /** The last model call. */
  prompted?: Prompted;
  /** For the model call in flight. */
  reserved?: Spend;
  /** Takeovers that may each have hidden a model call, and are not paid for yet. */
  lostCalls: number;
  /** The transcript's size as the provider last counted it, and how many messages that covered. */
  counted?: { tokens: number; messages: number };
  modelFailures: number;
  retryAtMs: number;
  /** Why the model is not to be tried again. */
  modelFailure?: Failure;
  fellBack: boolean;
  /** Set once a request has proved too long for the model. */
  roomTokens?: number;

  patch?: string;
  halt?: Failure;
  parked: boolean;
  handedOver: boolean;
  finished?: Finished;
}

export function requestAt({ id, earlier, messages }: Started): number {
  return earlier?.messages ?? (parentOf(id) ? messages.length - 1 : 0);
}

export function freshState(started: Started): RunState {
  return {
    started,
    transcript: [...started.messages],
    requestAt: requestAt(started),
    turns: 0,
    text: "",
    stop: StopReason.UNSPECIFIED,
    calls: started.applies
      ? [{ id: callId(started.id, 0, 0), use: started.applies, effect: Effect.UNSPECIFIED }]
      : [],
    reply: [],
    callCount: 0,
    paired: false,
    repairs: 0,
    recent: [],
    stale: 0,
    plan: [],
    code: { calls: [], turns: [], directives: 0 },
    commits: [],
    fellBack: false,
    steering: [],
    inputs: new Set(),
    leases: [],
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
  return (
    call.approval !== undefined &&
    !call.decision &&
    !call.due &&
    !call.delegated &&
    !call.question &&
    !call.outcome
  );
}

/** The calls that belong to the last reply. */
export function turnCalls(run: RunState): CallState[] {
  return run.calls.filter(({ aside }) => !aside);
}

/** The last reply, if it was complete and the model has not been asked again. */
export function lastTurn(run: RunState): Turn | undefined {
  return run.stop === StopReason.COMPLETE ? { blocks: run.reply, calls: turnCalls(run) } : undefined;
}
