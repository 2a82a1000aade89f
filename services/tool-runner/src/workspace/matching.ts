import { runInNewContext } from "node:vm";
import { Fault } from "@watchbill/protocol";
import type { Entry } from "./walk.ts";

const BATCH_PATHS = 1000;
const BATCH_MS_MAX = 1000;

/** The entries that a model's pattern matches, a batch at a time. */
export async function* matching(
  entries: AsyncIterable<Entry>,
  wanted: (entry: Entry) => boolean,
): AsyncGenerator<Entry[]> {
  const batch: Entry[] = [];
  const sift = (): Entry[] => promptly(() => batch.splice(0).filter(wanted));
  for await (const entry of entries) if (batch.push(entry) === BATCH_PATHS) yield sift();
  yield sift();
}

/** A pattern with many stars can backtrack for years, and only a script's timeout interrupts that. */
function promptly<T>(work: () => T): T {
  try {
    return runInNewContext("work()", { work }, { timeout: BATCH_MS_MAX });
  } catch (cause) {
    throw new Fault("INVALID_REQUEST", "The pattern takes too long to match. Use fewer wildcards.", {
      cause,
    });
  }
}
