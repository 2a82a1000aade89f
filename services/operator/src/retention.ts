import { setTimeout as sleep } from "node:timers/promises";
import type { Running, ServiceContext, Store } from "@watchbill/platform";
import { addresses, ListedSchema } from "@watchbill/protocol";

const DAY_MS = 24 * 3600 * 1000;
const SWEEP_MS_MAX = 10 * 60 * 1000;

async function removeTree(store: Store, rootId: string): Promise<void> {
  await store.remove(addresses.started(rootId));
  await store.remove(addresses.records("*", rootId));
  // Last, so that a sweep that is cut short is finished by the next.
  await store.remove(addresses.finished(rootId));
}

/** Removes whole finished trees. An age limit on the streams would eat the start of a run that still waits. */
export function startRetention({ store, settings, log }: ServiceContext): Running {
  const keepMs = settings.storage.retentionDays * DAY_MS;
  const stop = new AbortController();

  async function sweep(): Promise<void> {
    for await (const { value } of store.oldestFirst(addresses.finished("*"), ListedSchema)) {
      if (stop.signal.aborted || value.atMs + keepMs > Date.now()) return;
      await removeTree(store, value.runId);
    }
  }

  const sweeping = (async (): Promise<void> => {
    while (!stop.signal.aborted) {
      await sweep().catch((error: unknown) => log.warn({ err: error }, "old trees could not be removed"));
      await sleep(Math.min(SWEEP_MS_MAX, keepMs), undefined, { signal: stop.signal }).catch(() => {});
    }
  })();

  return {
    stop() {
      stop.abort();
      return sweeping;
    },
  };
}
