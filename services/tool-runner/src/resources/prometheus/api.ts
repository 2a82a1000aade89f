import { z } from "zod";
import type { Reply } from "../endpoint.ts";

export const labelsSchema = z.record(z.string(), z.string());

/** Opens the envelope that Prometheus and Loki share. */
export function dataOf<Data>(
  schema: z.ZodType<Data>,
  { status, text }: Reply,
): { data: Data; warnings: string[] } {
  const body = jsonOf(text);
  if (status !== 200) {
    const reason = z.object({ error: z.string() }).safeParse(body).data?.error ?? text.trim();
    throw new Error(`HTTP ${status}. ${remedyFor(status)}\n${reason}`);
  }
  const parsed = z.object({ data: schema, warnings: z.array(z.string()).nullish() }).safeParse(body);
  if (!parsed.success)
    throw new Error(`The reply is not this API's. An operator must check the resource's url.\n${text}`);
  return { data: parsed.data.data, warnings: (parsed.data.warnings ?? []).map((one) => `Warning: ${one}`) };
}

function remedyFor(status: number): string {
  if (status === 400 || status === 422) return "Correct the query and call again.";
  if (status === 429 || status >= 500) return "Try again, with a narrower query or a shorter range.";
  return "An operator must check the resource's url and headers.";
}

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
