import { digestOf, every, type Running, type ServiceContext, type Store } from "@watchbill/platform";
import { addresses, BatchSchema, isId, workspaceOwner } from "@watchbill/protocol";
import { WORKSPACE } from "./manifest.ts";
import type { Namespace, Pod } from "./namespace.ts";

const TREE = "watchbill/tree-";
/** For the pod of a `watchbill doctor`, which has no tree. */
const TRIAL_MS_MAX = 10 * 60 * 1000;

/** The annotation by which a tree says that it uses another's pod. */
export function treeKey(rootId: string): string {
  return TREE + digestOf(rootId).slice(0, 16);
}

async function isNeeded({ metadata }: Pod, store: Store, keepMs: number): Promise<boolean> {
  const { annotations = {}, creationTimestamp } = metadata;
  const owner = workspaceOwner(annotations[WORKSPACE] ?? "");
  if (!owner) return Date.parse(creationTimestamp) + TRIAL_MS_MAX > Date.now();
  const guests = Object.entries(annotations).flatMap(([key, id]) =>
    key.startsWith(TREE) && isId(id) ? [id] : [],
  );
  for (const rootId of [owner, ...guests]) {
    const last = (await store.last(addresses.record("run", rootId), BatchSchema))?.value;
    const finished = last?.entries.some(({ kind }) => kind.case === "finished");
    if (last && (!finished || last.atMs + keepMs > Date.now())) return true;
  }
  return false;
}

/** Removes the oldest pod whose trees have all finished, unless one is already on its way out. */
export async function makeRoom(namespace: Namespace, store: Store, signal: AbortSignal): Promise<void> {
  const pods = await namespace.list(signal);
  if (pods.some(({ metadata }) => metadata.deletionTimestamp)) return;
  const bornMs = ({ metadata }: Pod): number => Date.parse(metadata.creationTimestamp);
  for (const pod of pods.toSorted((a, b) => bornMs(a) - bornMs(b))) {
    if (!(await isNeeded(pod, store, 0)))
      return namespace.remove(pod.metadata.name, signal, pod.metadata.resourceVersion);
  }
}

/** Removes the pods whose trees are all gone or long finished. It needs nothing from the runner that made them. */
export function sweepPods({ store, settings, log }: ServiceContext, namespace: Namespace): Running {
  const keepMs = settings.sandbox.pod.keepMinutes * 60_000;
  return every(Math.min(Math.max(keepMs, 1000), 60_000), log, async (signal) => {
    for (const pod of await namespace.list(signal)) {
      const { name, resourceVersion, deletionTimestamp } = pod.metadata;
      if (!deletionTimestamp && !(await isNeeded(pod, store, keepMs)))
        await namespace.remove(name, signal, resourceVersion);
    }
  });
}
