import { type FSWatcher, watch } from "node:fs";
import type { Log } from "@watchbill/platform";
import { identityOf } from "./survey.ts";

/** Says whether anything may have changed. It costs one kernel watch for each folder, and none for a file. */
export class Alarm {
  readonly #root: string;
  readonly #log: Log;
  #identity = "";
  #rang = true;
  #watchers = new Map<string, FSWatcher>();

  constructor(root: string, log: Log) {
    this.#root = root;
    this.#log = log;
  }

  /** Resets it. No watch sees the root come back, or a link above it being swapped, so that is looked at. */
  take(): boolean {
    const identity = identityOf(this.#root);
    const rang = this.#rang || identity !== this.#identity;
    this.#identity = identity;
    this.#rang = false;
    return rang;
  }

  /** Watches these folders and no others. */
  cover(folders: Iterable<string>): void {
    const ring = (): void => {
      this.#rang = true;
    };
    const old = this.#watchers;
    this.#watchers = new Map();
    let failure: unknown;
    for (const folder of folders) {
      const key = `${identityOf(folder)} ${folder}`;
      try {
        this.#watchers.set(key, old.get(key) ?? watch(folder, ring).on("error", ring));
        // Something may have been written there before the watch began.
        if (!old.delete(key)) ring();
      } catch (error) {
        if (Object(error).code !== "ENOENT") failure = error;
      }
    }
    for (const watcher of old.values()) watcher.close();
    if (failure)
      this.#log.warn({ err: failure }, "a folder cannot be watched, so its changes are found late");
  }
}
