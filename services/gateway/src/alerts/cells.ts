import { setTimeout as sleep } from "node:timers/promises";
import { create, type DescMessage, type MessageShape } from "@bufbuild/protobuf";
import type { Store } from "@watchbill/platform";
import { addresses } from "@watchbill/protocol";

/** Changes the record in place, and says whether it did. It is run again if another gateway wrote first. */
type Edit<Value> = (value: Value) => boolean;

interface Waiter<Value> {
  edit: Edit<Value>;
  resolve(value: Value): void;
  reject(error: unknown): void;
}

const BACKOFF_MS_MAX = 5;

/**
 * Records that every gateway updates by compare-and-set. Edits that wait for one key share a read and a
 * write, so a storm contends only between gateways.
 */
export class Cells<Schema extends DescMessage> {
  readonly #store: Store;
  readonly #schema: Schema;
  readonly #waiting = new Map<string, Waiter<MessageShape<Schema>>[]>();

  constructor(store: Store, schema: Schema) {
    this.#store = store;
    this.#schema = schema;
  }

  async read(key: string): Promise<MessageShape<Schema> | undefined> {
    return (await this.#store.last(addresses.incident(key), this.#schema))?.value;
  }

  /** Gives the record as it is stored, with this edit in it. */
  change(key: string, edit: Edit<MessageShape<Schema>>): Promise<MessageShape<Schema>> {
    return new Promise((resolve, reject) => {
      const waiting = this.#waiting.get(key);
      if (waiting) waiting.push({ edit, resolve, reject });
      else void this.#drain(key, [{ edit, resolve, reject }]);
    });
  }

  async #drain(key: string, waiting: Waiter<MessageShape<Schema>>[]): Promise<void> {
    this.#waiting.set(key, waiting);
    while (waiting.length > 0) {
      const taken = waiting.splice(0);
      try {
        const stored = await this.#store.last(addresses.incident(key), this.#schema);
        const value = stored?.value ?? create(this.#schema);
        const changed = taken.map(({ edit }) => edit(value)).includes(true);
        const next = { value, afterSeq: stored?.seq ?? 0 };
        if (!changed || (await this.#store.append(addresses.incident(key), this.#schema, next))) {
          for (const { resolve } of taken) resolve(value);
        } else {
          waiting.unshift(...taken);
          await sleep(Math.random() * BACKOFF_MS_MAX);
        }
      } catch (error) {
        for (const { reject } of taken) reject(error);
      }
    }
    this.#waiting.delete(key);
  }
}
