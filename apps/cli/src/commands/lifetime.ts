/** Inside the 30 seconds that Kubernetes gives a pod by default. */
export const STOP_GRACE_MS = 25_000;

/** Resolves at the first SIGINT or SIGTERM. A second one ends the process at once, which loses nothing. */
export function askedToStop(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      process.off("SIGINT", stop).off("SIGTERM", stop);
      resolve();
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
}
