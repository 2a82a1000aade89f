// A check in `never` that fits nothing would pass for ever. So it is read widely, and held against the tool's schema.
import { isRecord, shown, textCheck, textMiss } from "./match.ts";
import type { Miss, Place } from "./scenario.ts";

export interface Schema {
  type?: string | string[];
  enum?: unknown[];
  properties?: Record<string, Schema>;
  additionalProperties?: boolean | Schema;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
}

/** As `fits`, but a bare text or list means `contains`, and a list needs only the items that matter. */
export function occursIn(wanted: unknown, found: unknown): boolean {
  if (Array.isArray(found)) {
    const items = Array.isArray(wanted) ? wanted : [wanted];
    return items.length === 0
      ? found.length === 0
      : items.every((item) => found.some((one) => occursIn(item, one)));
  }
  if (isRecord(found))
    return isRecord(wanted) && Object.entries(wanted).every(([key, value]) => occursIn(value, found[key]));
  if (typeof found !== "string" || !wanted || typeof wanted === "number" || wanted === true)
    return wanted === found;
  // Where the schema says nothing, a broken check shows only here, and must not pass.
  const { data: check } = textCheck.safeParse(wanted);
  return !check || !textMiss(check, found);
}

function textFault(wanted: unknown, { enum: choices }: Schema): string | undefined {
  if (wanted === "") return undefined;
  const { data: check, error } = textCheck.safeParse(wanted);
  if (!check) return `is no text check (${error.issues[0]?.message})`;
  if (choices?.every((one) => textMiss(check, String(one)))) return `fits none of ${shown(choices)}`;
  return undefined;
}

/** Why no value of this schema could fit, if none could. */
export function unfit(wanted: unknown, schema: Schema, at: Place): Miss | undefined {
  const { type, properties, additionalProperties: others, items = {} } = schema;
  const fault = (why?: string | false, place = at): Miss | undefined =>
    why ? { at: place, message: `${place.join(".")} ${why}, so this checks nothing.` } : undefined;
  const shapes =
    schema.anyOf ?? schema.oneOf ?? (Array.isArray(type) && type.map((one) => ({ ...schema, type: one })));
  if (shapes && !properties) {
    const faults = shapes.map((shape) => unfit(wanted, shape, at));
    return faults.every(Boolean) ? faults[0] : undefined;
  }
  if (type === "string") return fault(textFault(wanted, schema));
  if (type === "array")
    return [wanted]
      .flat()
      .map((item) => unfit(item, items, at))
      .find(Boolean);
  if (type === "null") return fault(wanted !== null && "must be null");
  if (type === "boolean") return fault(typeof wanted !== "boolean" && "must be true or false");
  if (type === "number" || type === "integer") return fault(typeof wanted !== "number" && "must be a number");
  if (type !== "object" && !properties) return undefined;
  if (!isRecord(wanted)) return fault("must be an object");
  return Object.entries(wanted)
    .map(([key, value]) => {
      const inner = properties && Object.hasOwn(properties, key) ? properties[key] : (others ?? !properties);
      if (inner) return unfit(value, inner === true ? {} : inner, [...at, key]);
      return fault(`is not one that the tool has (${Object.keys(properties ?? {}).join(", ")})`, [
        ...at,
        key,
      ]);
    })
    .find(Boolean);
}
