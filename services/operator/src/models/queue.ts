import pLimit from "p-limit";

export type Queue = <T>(signal: AbortSignal, work: () => Promise<T>) => Promise<T>;

/** Runs so much work at once, and the rest in order. Work that is aborted while it waits rejects at once. */
export function createQueue(concurrency: number): Queue {
  const limit = pLimit(concurrency);
  return (signal, work) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = (): void => reject(signal.reason);
      signal.addEventListener("abort", leave, { once: true });
      limit(() => {
        signal.removeEventListener("abort", leave);
        signal.throwIfAborted();
        return work();
      }).then(resolve, reject);
    });
}
