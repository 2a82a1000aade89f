import type { EntryInit, RunState } from "@watchbill/journal";
import type { Log, Roster, ServiceContext } from "@watchbill/platform";
import type { AgentDefinition } from "@watchbill/protocol";
import type { Terms } from "./core/budget.ts";
import type { Models } from "./models/index.ts";
import type { Programs } from "./programs.ts";

export interface OperatorContext extends ServiceContext {
  models: Models;
  programs: Programs;
}

/** What a step works with. */
export interface Scene {
  context: OperatorContext;
  run: RunState;
  roster: Roster;
  agent: AgentDefinition;
  terms: Terms;
  log: Log;
  /** Aborts when this operator lets go of the run. */
  signal: AbortSignal;
  record(entry: EntryInit): void;
}
