import { every, type Running, retention, type ServiceContext, type Store } from "@watchbill/platform";
import { addresses, ListedSchema } from "@watchbill/protocol";

async function removeTree(store: Store, rootId: string): Promise<void> {
  await store.remove(addresses.started(rootId));
  await store.remove(addresses.records("*", rootId));
  // Last, so that a sweep that is cut short is finished by the next.
  await store.remove(addresses.finished(rootId));
}

/** Removes the whole trees that finished more than `keepMs` ago, and gives their number. */
export async function prune(store: Store, keepMs: number, signal?: AbortSignal): Promise<number> {
  const untilMs = Date.now() - keepMs;
  let removed = 0;
  for await (const { value } of store.oldestFirst(addresses.finished("*"), ListedSchema)) {
    if (signal?.aborted || value.atMs > untilMs) break;
    await removeTree(store, value.runId);
    removed++;
  }
  return removed;
}

/** An age limit on the streams would eat the start of a run that still waits. */
export function startRetention({ store, settings, log }: ServiceContext): Running {
  const { keepMs, sweepMs } = retention(settings);
  return every(sweepMs, log, async (signal) => {
    await prune(store, keepMs, signal);
  });
}
