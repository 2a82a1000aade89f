import type { Fault } from "@watchbill/protocol";

const DEFAULT_SECONDS: Partial<Record<Fault["code"], number>> = {
  RATE_LIMITED: 1,
  UNAVAILABLE: 1,
  STORAGE_FULL: 60,
};

/** How long a caller should wait, for a refusal that may pass. */
export function retryAfterSeconds(fault: Fault & { retryAfterSeconds?: number }): number | undefined {
  const seconds = fault.retryAfterSeconds ?? DEFAULT_SECONDS[fault.code];
  return seconds === undefined ? undefined : Math.max(1, Math.ceil(seconds));
}
