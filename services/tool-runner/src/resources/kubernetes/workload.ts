import { z } from "zod";
import { type Address, type Cluster, nameSchema, namespaceSchema } from "./cluster.ts";
import { POD, WORKLOADS } from "./discovery.ts";
import { troubleOf } from "./health.ts";
import { type KubeObject, selectorOf, titleOf } from "./objects.ts";

/** A container with no readiness probe is ready for a moment between its crashes. */
const STEADY_MS = 5000;

export const workloadSchema = z.strictObject({ namespace: namespaceSchema, name: nameSchema });

export function workloadAddress(input: {
  kind?: keyof typeof WORKLOADS;
  namespace: string;
  name: string;
}): Address {
  return { type: WORKLOADS[input.kind ?? "deployment"], namespace: input.namespace, name: input.name };
}

export function requireUnpaused(workload: KubeObject): void {
  if (workload.spec?.paused)
    throw new Error(`${titleOf(workload)} is paused, so no pod would change. A person must resume it.`);
}

function unsteady(pod: KubeObject): string | undefined {
  const since = pod.status?.conditions?.find(({ type }) => type === "Ready")?.lastTransitionTime ?? "";
  return (
    troubleOf("Pod", pod) ??
    (Date.now() - Date.parse(since) >= STEADY_MS ? undefined : "has only just become ready")
  );
}

/** Throws until the rollout is complete and every pod has stayed ready. */
export async function confirmHealthy(
  cluster: Cluster,
  workload: KubeObject,
  signal: AbortSignal,
): Promise<string> {
  const query = { labelSelector: selectorOf(workload) };
  const pods = (
    await cluster.list({ type: POD, namespace: workload.metadata.namespace, query, signal })
  ).filter(
    ({ metadata, status }) =>
      !metadata.deletionTimestamp &&
      !/^(?:Failed|Succeeded)$/.test(status?.phase ?? "") &&
      // A Job's pods often share the labels.
      metadata.ownerReferences?.some(
        ({ kind, name }) => kind !== "Job" && name.startsWith(workload.metadata.name),
      ),
  );
  const troubles = [
    troubleOf(workload.kind ?? "", workload),
    ...pods.map((pod) => unsteady(pod) && `pod ${pod.metadata.name} ${unsteady(pod)}`),
  ].filter(Boolean);
  if (troubles.length > 0)
    throw new Error(`${titleOf(workload)} is not healthy: ${troubles.slice(0, 5).join("; ")}.`);
  return `${titleOf(workload)} is healthy. Pods ready: ${pods.length}.`;
}
