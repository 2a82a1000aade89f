import type { Settings } from "@watchbill/platform";
import { Fault } from "@watchbill/protocol";
import { RateLimiterMemory } from "rate-limiter-flexible";
import type { Caller } from "../api/contract.ts";

/** What one caller may ask of this gateway. Alerts are exempt, since they have a cap of their own. */
export class CallerLimits {
  readonly #limits: Settings["callers"];
  readonly #rate: RateLimiterMemory;
  readonly #open = new Map<string, number>();

  constructor(limits: Settings["callers"]) {
    this.#limits = limits;
    this.#rate = new RateLimiterMemory({ points: limits.requestsPerSecond, duration: 1 });
  }

  async count({ name, origin }: Caller): Promise<void> {
    if (origin) return;
    await this.#rate.consume(name).catch(() => {
      throw new Fault(
        "RATE_LIMITED",
        `${name} has made over ${this.#limits.requestsPerSecond} requests in a second. Slow down, or raise callers.requestsPerSecond.`,
        { retryAfterSeconds: 1 },
      );
    });
  }

  async waiting<T>(caller: Caller, wait: () => Promise<T>): Promise<T> {
    const release = this.#hold(caller);
    return wait().finally(release);
  }

  async streaming<T>(caller: Caller, open: () => Promise<AsyncIterable<T>>): Promise<AsyncIterable<T>> {
    const release = this.#hold(caller);
    async function* held(items: AsyncIterable<T>): AsyncGenerator<T> {
      try {
        yield* items;
      } finally {
        release();
      }
    }
    return open().then(held, (error: unknown) => {
      release();
      throw error;
    });
  }

  /** A place is also freed when its caller goes, since a stream that is never read never ends. */
  #hold({ name, origin, signal }: Caller): () => void {
    if (origin || signal.aborted) return () => {};
    const open = this.#open.get(name) ?? 0;
    if (open >= this.#limits.waits) {
      throw new Fault(
        "RATE_LIMITED",
        `${name} already has ${open} event streams and waits open. Close some, or raise callers.waits.`,
        { retryAfterSeconds: 1 },
      );
    }
    this.#open.set(name, open + 1);
    let isHeld = true;
    const release = (): void => {
      if (!isHeld) return;
      isHeld = false;
      signal.removeEventListener("abort", release);
      const left = (this.#open.get(name) ?? 1) - 1;
      if (left > 0) this.#open.set(name, left);
      else this.#open.delete(name);
    };
    signal.addEventListener("abort", release);
    return release;
  }
}
