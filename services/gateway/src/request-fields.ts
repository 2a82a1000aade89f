import { type DescField, getOption, type JsonObject, ScalarType } from "@bufbuild/protobuf";
import { describeIssues, Fault, max_length } from "@watchbill/protocol";
import { z } from "zod";

/** In a query every value is text, and a list is a repeated name. */
type Source = "query" | "body";

/** A bot may say who clicked. Only the credential counts, but that is no reason to lose a denial. */
const CLAIMS = new Set(["by", "user", "approver", "approvedBy", "decidedBy", "requester"]);

function valueSchema(field: DescField, source: Source): z.ZodType {
  if (field.enum) return z.enum(field.enum.values.map(({ name }) => name));
  const number = source === "query" ? z.coerce.number() : z.number();
  switch (field.scalar) {
    case ScalarType.STRING:
      return z.string().max(getOption(field, max_length) || Number.POSITIVE_INFINITY);
    case ScalarType.BOOL:
      return source === "query" ? z.stringbool() : z.boolean();
    case ScalarType.UINT32:
      // To protobuf a limit of 0 is no limit at all, which is not what its writer means.
      return number
        .int()
        .min(field.name === "limit" ? 1 : 0)
        .max(2 ** 32 - 1);
    case ScalarType.DOUBLE:
      return number;
    default:
      throw new Error(`${field} has a type that requests do not support.`);
  }
}

function fieldSchema(field: DescField, source: Source): z.ZodType {
  const value = valueSchema(field, source);
  if (field.fieldKind === "map") return z.record(z.string(), value);
  if (field.fieldKind !== "list") return value;
  return source === "query" ? z.preprocess((given) => [given].flat(), z.array(value)) : z.array(value);
}

/** Gives a check of these fields of a request. It is strict: a misspelt "scope" would freeze everything. */
export function fieldReader(fields: DescField[], source: Source): (given: unknown) => JsonObject {
  const known = fields.map(({ jsonName }) => jsonName).join(", ") || "none";
  const build = (): z.ZodType =>
    z.strictObject(
      Object.fromEntries(fields.map((field) => [field.jsonName, fieldSchema(field, source).optional()])),
      {
        error: (issue) =>
          issue.code === "unrecognized_keys"
            ? `${source}: there is no field ${JSON.stringify(issue.keys[0]?.slice(0, 100))}. Its fields: ${known}.`
            : `${source}: send one JSON object.`,
      },
    );
  // Built at the first request, since a command that starts its own gateway uses few routes.
  const schema = z.lazy(build);
  return (given) => {
    if (source === "body" && typeof given === "object" && given)
      for (const name of CLAIMS) Reflect.deleteProperty(given, name);
    const { data, error } = schema.safeParse(given);
    if (error) throw new Fault("INVALID_REQUEST", describeIssues(error));
    return data as JsonObject;
  };
}
