/** Finds something once, when it is first needed, and tries again after a failure. A caller may stop waiting. */
export function lazily<T>(find: () => Promise<T>): (signal: AbortSignal) => Promise<T> {
  let found: Promise<T> | undefined;
  return (signal) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const stop = (): void => reject(signal.reason);
      signal.addEventListener("abort", stop);
      found ??= find().catch((error) => {
        found = undefined;
        throw error;
      });
      found.then(resolve, reject).finally(() => signal.removeEventListener("abort", stop));
    });
}
