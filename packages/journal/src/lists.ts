import { create } from "@bufbuild/protobuf";
import type { Store } from "@watchbill/platform";
import { addresses, ListedSchema, type Run, type Started } from "@watchbill/protocol";
import { agentOf, titleOf } from "./describe.ts";

// Each adds a tree to its list, unless it is there.

export async function listStarted(store: Store, started: Started): Promise<void> {
  const { id: runId, atMs, labels } = started;
  const value = create(ListedSchema, {
    runId,
    atMs,
    labels,
    agent: agentOf(started),
    title: titleOf(started),
  });
  await store.append(addresses.started(runId), ListedSchema, { value, afterSeq: 0 });
}

export async function listFinished(store: Store, { id: runId, status }: Run): Promise<void> {
  const value = create(ListedSchema, { runId, status, atMs: Date.now() });
  await store.append(addresses.finished(runId), ListedSchema, { value, afterSeq: 0 });
}
