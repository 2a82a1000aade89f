import { create, type MessageInitShape } from "@bufbuild/protobuf";
import type { Store } from "@watchbill/platform";
import { addresses, type QueueName, WorkSchema } from "@watchbill/protocol";

/**
 * Queues work for a run. An input travels in the message that wakes the run, so one write both stores it
 * and makes sure that it is seen.
 */
export function sendWork(
  store: Store,
  queue: QueueName,
  init: MessageInitShape<typeof WorkSchema>,
): Promise<void> {
  const work = create(WorkSchema, init);
  return store.push(addresses.queue(queue, work.runId), WorkSchema, work);
}
