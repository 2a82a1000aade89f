import { create, type MessageInitShape, toJsonString } from "@bufbuild/protobuf";
import type { Bus } from "@watchbill/platform";
import {
  ActionState,
  actionStateName,
  type Batch,
  callId,
  type Entry,
  type Event,
  EventSchema,
  excerpt,
  type Input,
  type Outcome,
  publicSubjects,
  type Replied,
  required,
  rootOf,
} from "@watchbill/protocol";
import { childOutcome, textOf, usesOf } from "./fold.ts";

type EventInit = Omit<MessageInitShape<typeof EventSchema>, "$typeName">;

/** Events are for following a run. The journal has the whole text. */
const PREVIEW_BYTES = 512;
const TEXT_BYTES_MAX = 128 * 1024;

function toolEnd(callId: string, tool: string, { text, isError, state }: Outcome): EventInit {
  const status = state === ActionState.UNSPECIFIED ? undefined : actionStateName(state);
  return { type: "tool_end", callId, tool, isError, status, text: excerpt(text, PREVIEW_BYTES) };
}

function ofReply(runId: string, replied: Replied): EventInit[] {
  const { turn, usage } = replied;
  const text = excerpt(textOf(replied.blocks), TEXT_BYTES_MAX);
  return [
    ...(text ? [{ type: "text", turn, text }] : []),
    { type: "turn_complete", turn, usage },
    ...usesOf(replied).map((use, index) => ({
      type: "tool_start",
      callId: callId(runId, turn, index),
      tool: use.name,
      arguments: excerpt(use.arguments),
    })),
  ];
}

function ofInput({ kind }: Input): EventInit[] {
  switch (kind.case) {
    case "decided":
      return [{ type: "approval_decided", callId: kind.value.callId }];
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
      return [{ type: "run_start" }];
    case "replied":
      return ofReply(runId, kind.value);
    case "judged": {
      const { callId, approval } = kind.value;
      return approval ? [{ type: "approval_requested", callId, approval }] : [];
    }
    case "delegated":
      return [
        {
          type: "child_start",
          callId: kind.value.callId,
          text: kind.value.persona?.name ?? kind.value.agent,
        },
      ];
    case "settled":
      return [toolEnd(kind.value.callId, kind.value.tool, required(kind.value.outcome, "outcome"))];
    case "received":
      return ofInput(kind.value);
    case "parked":
      return [{ type: "parked" }];
    case "finished": {
      const { status, text, usage, error } = required(kind.value.run, "run");
      const done = { type: "done", status, text: excerpt(text, TEXT_BYTES_MAX), usage };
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
