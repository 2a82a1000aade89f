import type { ServiceContext } from "@watchbill/platform";
import { addresses, type Freeze, FreezesSchema, SignedSchema } from "@watchbill/protocol";

/** The freezes in force, and the sequence of the record that says so. */
export async function readFreezes({
  store,
  keys,
}: Pick<ServiceContext, "store" | "keys">): Promise<{ freezes: Freeze[]; seq: number }> {
  const stored = await store.last(addresses.freezes, SignedSchema);
  return {
    freezes: stored ? keys.open("gateway", FreezesSchema, stored.value).freezes : [],
    seq: stored?.seq ?? 0,
  };
}
