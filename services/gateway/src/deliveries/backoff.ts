import type { DeliveryError } from "./contract.ts";

/** Short enough that findings are still of use when a receiver comes back. */
const PAUSE_MS_MAX = 5 * 60_000;

/** When to try again, or nothing to give up. The last attempt falls on the deadline. */
export function nextAttemptMs(
  { permanent, retryAfterMs = 0 }: DeliveryError,
  { attempts, nowMs, deadlineMs }: { attempts: number; nowMs: number; deadlineMs: number },
): number | undefined {
  if (permanent || nowMs + retryAfterMs >= deadlineMs) return undefined;
  const pauseMs = Math.min(1000 * 2 ** (attempts - 1), PAUSE_MS_MAX) * (1 - Math.random() / 4);
  return Math.min(nowMs + Math.max(pauseMs, retryAfterMs), deadlineMs);
}
