import type { Invocation } from "./invocation.ts";
import { Budget } from "./limits.ts";
import { entryOf } from "./programs/index.ts";

/** What a walk over one source has learnt so far. */
export class Findings {
  readonly budget = new Budget();
  readonly invocations: Invocation[] = [];
  /** The table of programs. */
  lookUp = entryOf;
  readsOnly = true;
  opaque = false;
  danger: string | undefined;

  /** Some part fetches from the network, and some part runs code that it is handed. */
  downloads = false;
  runsInput = false;

  /** How many places set each variable. */
  readonly assignments = new Map<string, number>();
  /** Variables that may hold something other than an integer. */
  readonly textual = new Set<string>();
  /** Variables that arithmetic reads or sets. */
  readonly calculated = new Set<string>();
  /** Variables whose value the walk relied on. */
  readonly resolved = new Set<string>();

  noteChange(danger?: string): void {
    this.readsOnly = false;
    this.danger ??= danger;
  }

  noteOpaque(): void {
    this.readsOnly = false;
    this.opaque = true;
  }
}
