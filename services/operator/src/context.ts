import type { EntryInit, RunState } from "@watchbill/journal";
import type { Log, Roster, ServiceContext } from "@watchbill/platform";
import type { Terms } from "./core/terms.ts";
import type { Models } from "./models/index.ts";
import type { Programs } from "./programs.ts";
import type { Places } from "./trace/places.ts";

export interface OperatorContext extends ServiceContext {
  models: Models;
  programs: Programs;
}

/** What a step works with. */
export interface Scene {
  context: OperatorContext;
  run: RunState;
  roster: Roster;
  places: Places;
  /** They change when the fallback model takes over. */
  readonly terms: Terms;
  log: Log;
  /** Aborts when this operator lets go of the run. */
  signal: AbortSignal;
  record(entry: EntryInit): void;
}
