import type { Store } from "@watchbill/platform";
import { addresses, type Signed, SignedSchema } from "@watchbill/protocol";

export async function readDecision(store: Store, callId: string): Promise<Signed | undefined> {
  return (await store.last(addresses.record("decision", callId), SignedSchema))?.value;
}

/** The first decision on a call stands. This gives that one, whether or not it is ours. */
export async function recordDecision(store: Store, callId: string, decision: Signed): Promise<Signed> {
  return (await store.putFirst(addresses.record("decision", callId), SignedSchema, decision)).value;
}
