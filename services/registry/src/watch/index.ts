import { every, type Log, type Running } from "@watchbill/platform";
import { Alarm } from "./alarm.ts";
import { patienceMs, QUIET_MS } from "./patience.ts";
import { sameFiles, survey } from "./survey.ts";

const TICK_MS = 50;
/** For file systems that announce nothing, and to try again after a failure. */
const SURVEY_EVERY_MS = 15_000;

interface Watch<T> {
  log: Log;
  read(): Promise<T>;
  /** Is given only what was read while no file changed. */
  apply(value: T): Promise<void>;
}

/** Reads and applies a folder now, and again whenever it has changed and come to rest. */
export async function watchFolder<T>(folder: string, { log, read, apply }: Watch<T>): Promise<Running> {
  let applied = survey(folder);
  await apply(await read());

  const alarm = new Alarm(folder, log);
  let seen = applied;
  let surveyedMs = 0;
  let dueMs = Number.POSITIVE_INFINITY;
  let rebuilding = false;

  /** Says whether the files differ from those of the last look. */
  function look(): boolean {
    const before = seen;
    seen = survey(folder);
    surveyedMs = performance.now();
    alarm.cover(seen.places);
    if (sameFiles(before, seen)) return false;
    const waitMs = patienceMs(applied, seen);
    // A folder that is being filled again looks more and more like one with a few deletions.
    rebuilding = waitMs > QUIET_MS.edit && (rebuilding || waitMs >= QUIET_MS.rebuilding);
    dueMs = surveyedMs + Math.max(waitMs, rebuilding ? QUIET_MS.rebuilding : 0);
    if (waitMs === Number.POSITIVE_INFINITY) log.warn({ folder }, "the spaces are gone, and stay published");
    return true;
  }

  const loop = every(TICK_MS, log, async () => {
    if (alarm.take() || performance.now() > surveyedMs + SURVEY_EVERY_MS) look();
    if (performance.now() < dueMs) return;
    dueMs = performance.now() + SURVEY_EVERY_MS;
    const value = await read();
    if (look()) return;
    await apply(value);
    applied = seen;
    rebuilding = false;
    dueMs = Number.POSITIVE_INFINITY;
  });
  return {
    async stop() {
      await loop.stop();
      alarm.cover([]);
    },
  };
}
