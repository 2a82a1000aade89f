import {
  type DescMessage,
  type JsonObject,
  type JsonValue,
  type MessageShape,
  toJson,
} from "@bufbuild/protobuf";
import { messageOf } from "./fault.ts";
import { ARGUMENTS_BYTES_MAX, ARGUMENTS_VALUES_MAX, JSON_DEPTH_MAX } from "./limits.ts";

/** The JSON that callers get. Empty lists and zeros are spelled out, so nobody has to guess a default. */
export function publicJson<Desc extends DescMessage>(schema: Desc, message: MessageShape<Desc>): JsonValue {
  return toJson(schema, message, { alwaysEmitImplicit: true });
}

export const NOT_STORABLE = `nests deeper than ${JSON_DEPTH_MAX} levels or holds a number out of range`;

/** Whether parsed JSON can be stored as a protobuf Struct and read back. */
export function isStorable(value: unknown, levels: number = JSON_DEPTH_MAX): boolean {
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object" || value === null) return true;
  return levels > 0 && Object.values(value).every((inner) => isStorable(inner, levels - 1));
}

function countValues(value: unknown): number {
  if (typeof value !== "object" || value === null) return 1;
  return Object.values(value).reduce((sum: number, inner) => sum + countValues(inner), 1);
}

/** A call's arguments, or what is wrong with them. */
export function parseArguments(text: string): { values: JsonObject; problem?: string } {
  const refuse = (problem: string): { values: JsonObject; problem: string } => ({ values: {}, problem });
  if (Buffer.byteLength(text) > ARGUMENTS_BYTES_MAX) {
    return refuse(
      `The arguments are larger than ${ARGUMENTS_BYTES_MAX} bytes. Split the work over several calls.`,
    );
  }
  try {
    const values = JSON.parse(text || "{}");
    if (typeof values !== "object" || values === null || Array.isArray(values)) {
      return refuse("The arguments must be one JSON object.");
    }
    if (!isStorable(values)) return refuse(`An argument ${NOT_STORABLE}.`);
    if (countValues(values) <= ARGUMENTS_VALUES_MAX) return { values };
    return refuse(`The arguments hold more than ${ARGUMENTS_VALUES_MAX} values. Put such data in a file.`);
  } catch (error) {
    return refuse(`The arguments are not valid JSON (${messageOf(error)}). Send the call again.`);
  }
}
