import type { DescMessage, JsonValue, Message, MessageShape } from "@bufbuild/protobuf";
import type { Value } from "@bufbuild/protobuf/wkt";
import type * as wire from "@watchbill/protocol";
import { publicJson } from "@watchbill/protocol";

type JsonName<Field> = Field extends "agentId" ? "agentID" : Exclude<Field, keyof Message>;

/** The public JSON of a message. Protobuf's own JSON types would make every field optional. */
export type Plain<T> = T extends Value
  ? JsonValue
  : T extends Message
    ? {
        [Field in keyof T as JsonName<Field>]: [T, Field] extends [wire.Run, "status"]
          ? wire.RunStatus
          : Plain<T[Field]>;
      }
    : T extends (infer Item extends Message)[]
      ? Plain<Item>[]
      : T;

export type Action = Plain<wire.Action>;
export type AgentSummary = Plain<wire.AgentSummary>;
export type Approval = Plain<wire.Approval>;
export type PlanStep = Plain<wire.PlanStep>;
export type Question = Plain<wire.Question>;
export type Run = Plain<wire.Run>;
export type Usage = Plain<wire.Usage>;

/** A stored event has a cursor, after which a stream can resume. */
export type RunEvent = Plain<wire.Event> & { cursor?: string };

/** Spells out the lists and zeros that a gateway leaves out of its events. */
export function toPlain<Desc extends DescMessage>(
  schema: Desc,
  message: MessageShape<Desc>,
): Plain<MessageShape<Desc>> {
  return publicJson(schema, message) as Plain<MessageShape<Desc>>;
}
