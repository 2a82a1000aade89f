import { fromBinary } from "@bufbuild/protobuf";
import { agentOf, type CallState, openCall } from "@watchbill/journal";
import type { Span } from "@watchbill/platform";
import {
  ActionState,
  actionStateName,
  DecisionSchema,
  effectName,
  excerpt,
  Ruling,
  type Run,
  required,
  type Settled,
  splitName,
} from "@watchbill/protocol";
import { toolContent } from "./content.ts";
import type { Moment } from "./moment.ts";

/** A model can call a tool by any name. */
const NAME_BYTES_MAX = 256;

interface Ending extends Partial<Pick<Settled, "effect" | "grounds">> {
  startMs?: number;
  endMs: number;
  text: string;
  state?: ActionState;
  decidedBy?: string;
  errorType?: string;
}

function about({ run }: Moment, { id, use }: CallState): Span["attributes"] {
  return {
    "gen_ai.tool.name": excerpt(use.name, NAME_BYTES_MAX),
    "gen_ai.tool.call.id": id,
    "gen_ai.agent.name": splitName(agentOf(run.started)).id,
    "gen_ai.conversation.id": run.started.id,
  };
}

export function settledSpans(moment: Moment, { callId, effect, grounds, timing, outcome }: Settled): Span[] {
  const { text, state, isError, decidedBy } = required(outcome, "outcome");
  const named = state === ActionState.DENIED || state === ActionState.UNCERTAIN;
  return callSpans(moment, callId, {
    ...{ effect, grounds, text, state, decidedBy },
    startMs: timing?.startMs,
    endMs: timing?.endMs ?? moment.atMs,
    errorType: isError ? (named ? actionStateName(state).toUpperCase() : "TOOL_ERROR") : undefined,
  });
}

export function childSpans(moment: Moment, { id, text, error }: Run): Span[] {
  return callSpans(moment, id, { endMs: moment.atMs, text, errorType: error?.code });
}

/** One span for a call, however often it went to the gate, and one under it for each wait. */
function callSpans(moment: Moment, callId: string, ending: Ending): Span[] {
  const { run, places, capturesContent } = moment;
  const call = openCall(run, callId);
  if (!call) return [];
  const { endMs, errorType, state, grounds = call.delegated?.grounds } = ending;
  const effect = ending.effect || call.effect;
  const span: Span = {
    name: `execute_tool ${excerpt(call.use.name, NAME_BYTES_MAX)}`,
    parent: places.run,
    place: places.of(callId),
    startMs: call.startMs ?? ending.startMs ?? endMs,
    endMs,
    errorType,
    attributes: {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.type": "function",
      ...about(moment, call),
      "watchbill.effect": effect ? effectName(effect) : undefined,
      "watchbill.verdict": grounds?.verdict,
      "watchbill.rule": grounds?.rule || undefined,
      "watchbill.resource": grounds?.resource || undefined,
      "watchbill.action.state": state ? actionStateName(state) : undefined,
      "watchbill.decided_by": ending.decidedBy || grounds?.decidedBy.join(", ") || undefined,
      ...(capturesContent && toolContent(call, ending.text)),
    },
  };
  return [...approvalWait(moment, call, ending), ...answerWait(moment, call, ending), span];
}

function approvalWait(moment: Moment, call: CallState, { startMs, endMs, grounds }: Ending): Span[] {
  if (!call.askedMs) return [];
  const decision = call.decision && fromBinary(DecisionSchema, call.decision.payload);
  // With no decision in the journal, the wait ended when the gate was asked again.
  const unheard =
    grounds?.verdict === "allow" ? Ruling.APPROVED : call.due ? Ruling.EXPIRED : Ruling.WITHDRAWN;
  const by = decision?.by.map(({ name }) => name) ?? grounds?.decidedBy;
  return [
    {
      name: `await_approval ${call.use.name}`,
      parent: moment.places.of(call.id),
      place: moment.places.of(`approval ${call.id}`),
      startMs: call.askedMs,
      endMs: decision?.atMs || startMs || endMs,
      attributes: {
        ...about(moment, call),
        "watchbill.rule": call.approval?.rule,
        "watchbill.wait.outcome": Ruling[decision?.ruling ?? unheard]?.toLowerCase(),
        "watchbill.decided_by": by?.join(", ") || undefined,
      },
    },
  ];
}

function answerWait(moment: Moment, call: CallState, { endMs }: Ending): Span[] {
  if (!call.question) return [];
  return [
    {
      name: `await_answer ${call.use.name}`,
      parent: moment.places.of(call.id),
      place: moment.places.of(`answer ${call.id}`),
      startMs: call.judgedMs ?? endMs,
      endMs,
      attributes: {
        ...about(moment, call),
        "watchbill.wait.outcome": call.response ? "answered" : call.due ? "expired" : "withdrawn",
        "watchbill.decided_by": call.response?.by,
      },
    },
  ];
}

/**
 * Shows at once that a wait has begun. Every span of the tree that is above the call stays open until the
 * wait is over, so this one stands beside them, where its parent is not missing.
 */
export function waitingSpan(moment: Moment, call: CallState, what: "approval" | "answer"): Span {
  const { run, places, atMs } = moment;
  return {
    name: `${what}_requested ${call.use.name}`,
    parent: places.caller,
    place: places.of(`${what} requested ${call.id}`),
    link: places.of(call.id),
    startMs: atMs,
    endMs: atMs,
    attributes: { ...about(moment, call), "watchbill.lineage": run.started.lineage },
  };
}
