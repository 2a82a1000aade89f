/** Aborts with `signal`, or after this long. Node 20 may collect an AbortSignal.timeout that only `any` holds. */
export function within(signal: AbortSignal, ms: number): AbortSignal {
  const late = new AbortController();
  setTimeout(() => late.abort(), ms).unref();
  return AbortSignal.any([signal, late.signal]);
}
