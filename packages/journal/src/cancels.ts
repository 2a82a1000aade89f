import { create } from "@bufbuild/protobuf";
import type { Store } from "@watchbill/platform";
import { addresses, isWithin, ListedSchema, rootOf } from "@watchbill/protocol";

/** A cancel takes a moment to travel down a tree. This mark stops effects below the run at once. */
export async function markCancelled(store: Store, runId: string): Promise<void> {
  const mark = create(ListedSchema, { runId, atMs: Date.now() });
  await store.putFirst(addresses.record("cancel", runId), ListedSchema, mark);
}

export async function isCancelled(store: Store, id: string): Promise<boolean> {
  for await (const { value } of store.oldestFirst(addresses.records("cancel", rootOf(id)), ListedSchema)) {
    if (isWithin(id, value.runId)) return true;
  }
  return false;
}
