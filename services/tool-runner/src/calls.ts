import type { Outcome } from "@watchbill/protocol";
import { LRUCache } from "lru-cache";

interface InHand {
  abort: AbortController;
  outcome: Promise<Outcome | undefined>;
}

/** The calls that this runner has in hand, so that asking again joins a call rather than repeats it. */
export class Calls {
  readonly #inHand = new Map<string, InHand>();
  /** A stop can overtake its call. This outlasts the call's permit. */
  readonly #stopped = new LRUCache<string, true>({ max: 10_000, ttl: 120_000 });

  find(id: string): Promise<Outcome | undefined> | undefined {
    return this.#inHand.get(id)?.outcome;
  }

  hold(
    id: string,
    work: (signal: AbortSignal) => Promise<Outcome | undefined>,
  ): Promise<Outcome | undefined> {
    const abort = new AbortController();
    if (this.#stopped.has(id)) abort.abort();
    const outcome = this.find(id) ?? work(abort.signal).finally(() => this.#inHand.delete(id));
    if (!this.#inHand.has(id)) this.#inHand.set(id, { abort, outcome });
    return outcome;
  }

  stop(id: string): void {
    this.#stopped.set(id, true);
    this.#inHand.get(id)?.abort.abort();
  }

  stopAll(): void {
    for (const { abort } of this.#inHand.values()) abort.abort();
  }
}
