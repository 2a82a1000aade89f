import type { RunState } from "@watchbill/journal";
import type { Places } from "./places.ts";

/** A run just before it takes an entry. */
export interface Moment {
  run: RunState;
  places: Places;
  /** Stands in for a time that the entry does not have. */
  atMs: number;
  capturesContent: boolean;
}
