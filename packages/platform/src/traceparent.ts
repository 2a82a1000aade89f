import { randomUUID } from "node:crypto";

export interface SpanPlace {
  traceId: string;
  spanId: string;
  flags: string;
}

const TRACEPARENT = /^00-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-([0-9a-f]{2})$/;

/** A header that is not valid starts a new trace, as the W3C specification asks. */
export function parseTraceparent(header: string): SpanPlace | undefined {
  const [, traceId, spanId, flags] = TRACEPARENT.exec(header) ?? [];
  return traceId && spanId && flags ? { traceId, spanId, flags } : undefined;
}

export function formatTraceparent({ traceId, spanId, flags }: SpanPlace): string {
  return `00-${traceId}-${spanId}-${flags}`;
}

export function traceIdOf(traceparent: string): string {
  return traceparent.slice(3, 35);
}

export function randomHex(length: 16 | 32): string {
  return randomUUID().replaceAll("-", "").slice(-length);
}
