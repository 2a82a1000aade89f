import type { Json } from "@watchbill/protocol";

export type JsonRecord = { [key: string]: Json };

function kindOf(value: unknown): string {
  if (typeof value === "object") return `a ${value?.constructor?.name ?? "special object"}`;
  return typeof value === "number" || value === undefined ? String(value) : `a ${typeof value}`;
}

/** A copy that the journal gives back unchanged. Keys whose value is undefined are left out. */
export function asJson(value: unknown, path: string, above: unknown[] = []): Json {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number" && Number.isFinite(value)) return value;
  if (above.includes(value))
    throw new TypeError(`${path} contains itself, so it is not JSON. Remove the cycle.`);
  const inner = (one: unknown, step: string): Json => asJson(one, path + step, [...above, value]);
  if (Array.isArray(value)) return Array.from(value, (one, index) => inner(one, `[${index}]`));
  if (typeof value === "object" && [Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    const entries = Object.entries(value).filter(([, one]) => one !== undefined);
    return Object.fromEntries(entries.map(([key, one]) => [key, inner(one, `.${key}`)]));
  }
  throw new TypeError(
    `${path} is ${kindOf(value)}, which is not JSON. Use null, booleans, finite numbers, strings, arrays and plain objects.`,
  );
}

export function asRecord(value: unknown, path: string): JsonRecord {
  const json = asJson(value, path);
  if (typeof json === "object" && json !== null && !Array.isArray(json)) return json;
  throw new TypeError(`${path} must be an object.`);
}

/** The same text for equal values, whatever the order of their keys. */
export function canonical(value: unknown): string {
  return JSON.stringify(value, (_, one) =>
    typeof one === "object" && one !== null && !Array.isArray(one)
      ? Object.fromEntries(Object.entries(one).sort(([a], [b]) => (a < b ? -1 : 1)))
      : one,
  );
}
