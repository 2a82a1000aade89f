import { createHash } from "node:crypto";

/** Cache breakpoints may move, and the order of keys means nothing. */
function canonical(key: string, value: unknown): unknown {
  if (key === "cache_control") return undefined;
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Stands in for a provider's signature. It needs no state, so it holds when the server restarts. */
export function sign(...covered: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(covered, canonical)).digest("hex").slice(0, 32);
}
