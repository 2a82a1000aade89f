import { create, type MessageInitShape, toJsonString } from "@bufbuild/protobuf";
import { type Value, ValueSchema } from "@bufbuild/protobuf/wkt";
import type { Bus } from "@watchbill/platform";
import {
  ActionState,
  actionStateName,
  type Batch,
  callId,
  type Directed,
  type Entry,
  type Event,
  EventSchema,
  excerpt,
  type Grounds,
  type Input,
  type Outcome,
  publicSubjects,
  type Replied,
  required,
  rootOf,
  type Timing,
  type ToolUse,
} from "@watchbill/protocol";
import { reasoningOf, textOf, usesOf } from "./conversation.ts";
import { requestOf } from "./describe.ts";
import { childOutcome } from "./fold.ts";
import { markersIn, planIn } from "./plan.ts";

type EventInit = Omit<MessageInitShape<typeof EventSchema>, "$typeName">;

/** Events are for following a run. The journal has the whole text. */
const PREVIEW_BYTES = 512;
const TASK_BYTES_MAX = 4096;
const TEXT_BYTES_MAX = 128 * 1024;

function timesOf(timing: Timing | undefined): EventInit {
  if (!timing) return {};
  return { startedAt: new Date(timing.startMs).toISOString(), endedAt: new Date(timing.endMs).toISOString() };
}

function verdictOf(grounds: Grounds | undefined): EventInit {
  if (!grounds) return {};
  const { verdict, rule, reason, decidedBy } = grounds;
  return { verdict: { verdict, rule, decidedBy, reason: excerpt(reason, PREVIEW_BYTES) } };
}

function toolEnd(callId: string, tool: string, { text, isError, state }: Outcome): EventInit {
  const status = state === ActionState.UNSPECIFIED ? undefined : actionStateName(state);
  return { type: "tool_end", callId, tool, isError, status, text: excerpt(text, PREVIEW_BYTES) };
}

function toolStart(callId: string | undefined, use: ToolUse): EventInit {
  return { type: "tool_start", callId, tool: use.name, arguments: excerpt(use.arguments) };
}

function ofReply(runId: string, replied: Replied): EventInit[] {
  const { turn, usage, blocks, held } = replied;
  const [text, reasoning] = [textOf(blocks), reasoningOf(blocks)];
  const plan = planIn(text);
  return [
    ...(reasoning ? [{ type: "reasoning", turn, text: excerpt(reasoning, TEXT_BYTES_MAX) }] : []),
    ...(text ? [{ type: "text", turn, text: excerpt(text, TEXT_BYTES_MAX) }] : []),
    ...(plan.length > 0 ? [{ type: "plan", turn, plan }] : []),
    ...markersIn(text).map((marker) => ({
      type: marker.status === "in_progress" ? "step_start" : "step_done",
      turn,
      ...marker,
    })),
    { type: "turn_complete", turn, usage, ...timesOf(replied.timing) },
    ...(held ? [] : usesOf(replied)).map((use, index) => toolStart(callId(runId, turn, index), use)),
  ];
}

/** An event is one NATS message. The run has a value that is too large for it. */
function ifSmall(output: Value | undefined): Value | undefined {
  return output && toJsonString(ValueSchema, output).length <= TEXT_BYTES_MAX ? output : undefined;
}

function ofDirective({ commits, next }: Directed): EventInit[] {
  const calls = next.case === "call" || next.case === "execute" ? next.value : undefined;
  return [
    ...commits.map((output) => ({ type: "commit", output: ifSmall(output) })),
    ...(calls?.uses.map((use, at) => toolStart(calls.ids[at], use)) ?? []),
  ];
}

function ofInput({ kind }: Input): EventInit[] {
  switch (kind.case) {
    case "decided":
      return [{ type: "approval_decided", callId: kind.value.callId }];
    case "response":
      return [{ type: "question_answered", callId: kind.value.callId, text: kind.value.text }];
    case "steer":
      return [{ type: "steered", text: kind.value }];
    case "child": {
      const child = required(kind.value.run, "run");
      const end = { type: "child_end", callId: child.id, status: child.status };
      return [end, toolEnd(child.id, kind.value.tool, childOutcome(child))];
    }
    default:
      return [];
  }
}

function ofEntry(runId: string, { kind }: Entry): EventInit[] {
  switch (kind.case) {
    case "started":
      return [
        {
          type: "run_start",
          text: excerpt(requestOf(kind.value), TASK_BYTES_MAX),
          startedAt: new Date(kind.value.atMs).toISOString(),
        },
      ];
    case "replied":
      return ofReply(runId, kind.value);
    case "modelFailed": {
      const { failure, retryAtMs, fallsBack } = kind.value;
      const status = fallsBack ? "fallback" : "retry";
      return retryAtMs === undefined ? [] : [{ type: "model_retry", status, error: failure }];
    }
    case "folded":
      return [{ type: "folded" }];
    case "directed":
      return ofDirective(kind.value);
    case "asked":
      return [{ type: "question_asked", callId: kind.value.id, question: kind.value }];
    case "judged": {
      const { callId, approval, grounds } = kind.value;
      return approval ? [{ type: "approval_requested", callId, approval, ...verdictOf(grounds) }] : [];
    }
    case "delegated":
      return [
        {
          type: "child_start",
          callId: kind.value.callId,
          text: kind.value.persona?.name ?? kind.value.agent,
          ...verdictOf(kind.value.grounds),
        },
      ];
    case "settled": {
      const { callId, tool, outcome, grounds, timing } = kind.value;
      return [
        { ...toolEnd(callId, tool, required(outcome, "outcome")), ...verdictOf(grounds), ...timesOf(timing) },
      ];
    }
    case "received":
      return ofInput(kind.value);
    case "parked":
      return [{ type: "parked" }];
    case "finished": {
      const { status, text, usage, error, output } = required(kind.value.run, "run");
      const done = {
        type: "done",
        status,
        text: excerpt(text, TEXT_BYTES_MAX),
        usage,
        output: ifSmall(output),
      };
      return error ? [{ type: "error", error }, done] : [done];
    }
    default:
      return [];
  }
}

/** Events come from the journal alone, so the live ones and the replayed ones are the same. */
export function eventsOf(runId: string, { entries, agentId, atMs }: Batch): Event[] {
  const time = new Date(atMs).toISOString();
  return entries
    .flatMap((entry) => ofEntry(runId, entry))
    .map((event) => create(EventSchema, { ...event, runId, agentId, time }));
}

export function publishEvent({ nats }: Bus, event: Event): void {
  nats.publish(publicSubjects.events(rootOf(event.runId), event.runId), toJsonString(EventSchema, event));
}
