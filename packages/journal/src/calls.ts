import type { Store } from "@watchbill/platform";
import { addresses, BatchSchema, parentOf } from "@watchbill/protocol";
import { fold } from "./fold.ts";
import { type CallState, freshState, type RunState } from "./state.ts";

/** One call of any turn. A run's state keeps only those of its last. */
export async function findCall(store: Store, callId: string): Promise<CallState | undefined> {
  let run: RunState | undefined;
  let found: CallState | undefined;
  for await (const { value } of store.oldestFirst(
    addresses.record("run", parentOf(callId) ?? callId),
    BatchSchema,
  )) {
    for (const entry of value.entries) {
      if (entry.kind.case === "started") run = freshState(entry.kind.value);
      if (run) fold(run, entry);
      found ??= run?.calls.find(({ id }) => id === callId);
    }
    if (found?.outcome) break;
  }
  return found;
}
