import { create } from "@bufbuild/protobuf";
import type { Store } from "@watchbill/platform";
import { addresses, ListedSchema } from "@watchbill/protocol";

/** Adds a tree to the list of started or finished ones, unless it is there. */
export async function addToList(store: Store, list: "started" | "finished", runId: string): Promise<void> {
  const value = create(ListedSchema, { runId, atMs: Date.now() });
  await store.append(addresses[list](runId), ListedSchema, { value, afterSeq: 0 });
}
