import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "./log.ts";
import type { Running } from "./service.ts";

/** Does a chore now, and again after each pause. One that fails is logged and tried at the next turn. */
export function every(pauseMs: number, log: Log, chore: (signal: AbortSignal) => Promise<void>): Running {
  const stop = new AbortController();
  const { signal } = stop;
  const looping = (async (): Promise<void> => {
    while (!signal.aborted) {
      await chore(signal).catch((error: unknown) => log.warn({ err: error }, "a chore failed"));
      await sleep(pauseMs, undefined, { signal }).catch(() => {});
    }
  })();
  return {
    stop() {
      stop.abort();
      return looping;
    },
  };
}
