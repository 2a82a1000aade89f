// A call's signal already reaches every request that the call makes, so its trace context goes with that.
// AsyncLocalStorage would do the same, at a cost to every promise in the process.
const traceparents = new WeakMap<AbortSignal, string>();

export function carryTrace(signal: AbortSignal, traceparent: string): void {
  traceparents.set(signal, traceparent);
}

/** As HTTP headers, or as MCP's `_meta`. */
export function traceContext(signal: AbortSignal): { traceparent?: string } {
  const traceparent = traceparents.get(signal);
  return traceparent ? { traceparent } : {};
}
