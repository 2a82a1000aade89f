import type { V1Container, V1ContainerStatus, V1LabelSelector, V1ObjectMeta } from "@kubernetes/client-node";
import { stringify } from "yaml";

export interface PodSpec {
  containers?: V1Container[];
  initContainers?: V1Container[];
  volumes?: unknown[];
}

export interface Template {
  metadata?: Pick<V1ObjectMeta, "labels" | "annotations">;
  spec?: PodSpec;
}

interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

/** The fields that are read here, of objects of any kind. */
export interface KubeObject {
  kind?: string;
  metadata: Omit<V1ObjectMeta, "creationTimestamp"> & { name: string; creationTimestamp?: string };
  data?: Record<string, string>;
  spec?: PodSpec & {
    nodeName?: string;
    paused?: boolean;
    replicas?: number;
    selector?: V1LabelSelector;
    template?: Template;
    unschedulable?: boolean;
    updateStrategy?: { type?: string; rollingUpdate?: { partition?: number } };
  };
  status?: {
    phase?: string;
    reason?: string;
    conditions?: Condition[];
    containerStatuses?: V1ContainerStatus[];
    initContainerStatuses?: V1ContainerStatus[];
    observedGeneration?: number;
    replicas?: number;
    readyReplicas?: number;
    updatedReplicas?: number;
    desiredNumberScheduled?: number;
    currentNumberScheduled?: number;
    updatedNumberScheduled?: number;
    numberReady?: number;
  };
}

export function titleOf({ kind, metadata: { namespace, name } }: KubeObject): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

export function containersOf(spec: PodSpec = {}): V1Container[] {
  return [...(spec.initContainers ?? []), ...(spec.containers ?? [])];
}

export function statusesOf({ status }: KubeObject): V1ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

export function selectorOf({ spec }: KubeObject): string {
  const { matchLabels = {}, matchExpressions = [] } = spec?.selector ?? {};
  return [
    ...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`),
    ...matchExpressions.map(({ key, operator, values }) => {
      if (values?.length) return `${key} ${operator.toLowerCase()} (${values.join(",")})`;
      return operator === "Exists" ? key : `!${key}`;
    }),
  ].join(",");
}

export function yaml(value: unknown): string {
  return stringify(value, { lineWidth: 0, indentSeq: false, aliasDuplicateObjects: false });
}
