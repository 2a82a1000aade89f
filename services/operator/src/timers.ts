import type { JsMsg } from "@nats-io/jetstream";
import { sendWork } from "@watchbill/journal";
import type { Disposal, Store } from "@watchbill/platform";
import { WorkSchema } from "@watchbill/protocol";

/** A timer is a message that is put back until it is due, so it costs an operator nothing meanwhile. */
export async function fireTimer(store: Store, message: JsMsg): Promise<Disposal> {
  const work = await store.unpack(WorkSchema, message);
  const leftMs = Math.ceil(work.dueMs - Date.now());
  if (leftMs > 0) return { againInMs: leftMs };
  await sendWork(store, "work", work);
  return "done";
}
