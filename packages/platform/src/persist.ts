import { setTimeout as sleep } from "node:timers/promises";

export interface Patience {
  /** Other errors are thrown at once. */
  passing(error: unknown): boolean;
  forMs?: number;
  signal?: AbortSignal;
}

/** Long enough for a NATS server to restart, or a new leader to be elected. */
export const OUTAGE_MS = 12_000;
const PAUSE_MS_MAX = 500;

/** Repeats an attempt that is safe to repeat, while it fails in a way that may pass. */
export async function persist<T>(attempt: (retried: boolean) => Promise<T>, patience: Patience): Promise<T> {
  const { passing, forMs = Number.POSITIVE_INFINITY, signal } = patience;
  const giveUpMs = Date.now() + forMs;
  for (let failures = 0; ; failures++) {
    try {
      return await attempt(failures > 0);
    } catch (error) {
      if (!passing(error) || Date.now() >= giveUpMs) throw error;
      await sleep(Math.min(PAUSE_MS_MAX, 10 * 2 ** failures), undefined, { signal });
    }
  }
}
