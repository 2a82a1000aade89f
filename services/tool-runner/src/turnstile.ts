import PQueue from "p-queue";

/** Lets only so many jobs run at once. One that is aborted while it queues goes at once, to fail by itself. */
export function turnstile(
  concurrency: number,
): <T>(signal: AbortSignal, job: () => Promise<T>) => Promise<T> {
  const queue = new PQueue({ concurrency });
  return (signal, job) =>
    new Promise((resolve) => {
      let started: ReturnType<typeof job> | undefined;
      const start = (): Promise<unknown> => {
        signal.removeEventListener("abort", start);
        started ??= job();
        resolve(started);
        return started.catch(() => {});
      };
      if (signal.aborted) return void start();
      signal.addEventListener("abort", start);
      void queue.add(start);
    });
}
