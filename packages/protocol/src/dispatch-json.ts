import type { Message } from "@bufbuild/protobuf";
import type { Dispatch } from "./gen/watchbill/v1/api_pb.ts";
import { MODES } from "./vocabulary.ts";

/** A field from a newer protobuf is named by its number, and so refused like a misspelt one. */
function fieldsOf<Given extends Message>({ $typeName, $unknown = [], ...fields }: Given): object {
  return { ...fields, ...Object.fromEntries($unknown.map(({ no }) => [`#${no}`, true])) };
}

/** A dispatch that came as protobuf, as its sender would have written it in JSON. Nothing is checked or mended. */
export function dispatchAsJson({
  agentId,
  id,
  messages,
  mode,
  budget,
  spawn,
  labels,
  followUp,
  traceparent,
  ...rest
}: Dispatch): object {
  return {
    agentID: agentId,
    id: id || undefined,
    messages: messages.map(({ role, blocks }) => ({
      role,
      content: blocks.map(({ kind }) => ({
        type: kind.case,
        text: kind.case === "text" ? kind.value : undefined,
      })),
    })),
    mode: Object.entries(MODES).find(([, value]) => value === mode)?.[0] ?? (mode || undefined),
    budget: budget && fieldsOf(budget),
    spawn: spawn && { ...fieldsOf(spawn), tools: spawn.tools?.names },
    labels: Object.keys(labels).length > 0 ? labels : undefined,
    followUp: followUp || undefined,
    traceparent: traceparent || undefined,
    ...fieldsOf(rest),
  };
}
