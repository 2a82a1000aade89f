import { type KubeObject, statusesOf } from "./objects.ts";

const GOOD = /^(?:Ready|Available|Healthy|Synced|Established|ScalingActive)$/;
const BAD = /(?:Pressure|Unavailable|Failed|Failure|Degraded|Stalled)$/;

function podTrouble(pod: KubeObject): string | undefined {
  if (pod.status?.phase === "Succeeded") return undefined;
  for (const { name, state, lastState } of statusesOf(pod)) {
    const reason =
      state?.waiting?.reason ?? (state?.terminated?.exitCode ? state.terminated.reason : undefined);
    const last = state?.terminated ?? lastState?.terminated;
    if (reason) return `${name}: ${reason}${last ? `, last exit ${last.exitCode} (${last.reason})` : ""}`;
  }
  return pod.status?.reason ?? generalTrouble(pod);
}

function rolloutTrouble({ metadata, spec, status = {} }: KubeObject): string | undefined {
  if ((status.observedGeneration ?? 0) < (metadata.generation ?? 0))
    return "its controller has not seen the last change";
  const wanted = spec?.replicas ?? status.desiredNumberScheduled ?? 0;
  const ready = status.readyReplicas ?? status.numberReady ?? 0;
  const updated = status.updatedReplicas ?? status.updatedNumberScheduled ?? 0;
  const existing = status.replicas ?? status.currentNumberScheduled ?? 0;
  const { type, rollingUpdate } = spec?.updateStrategy ?? {};
  const due = type === "OnDelete" ? 0 : wanted - (rollingUpdate?.partition ?? 0);
  if (ready >= wanted && updated >= due && existing <= wanted) return undefined;
  return `${wanted} wanted, ${existing} exist, ${updated} up to date, ${ready} ready`;
}

function generalTrouble({ status }: KubeObject): string | undefined {
  const conditions = Array.isArray(status?.conditions) ? status.conditions : [];
  const bad = conditions.find(({ type, status }) => (status === "True" ? BAD.test(type) : GOOD.test(type)));
  if (bad) return `${bad.type}=${bad.status}${bad.reason ? ` (${bad.reason})` : ""}`;
  return /^(?:Pending|Failed|Lost|Unknown|Terminating)$/.test(status?.phase ?? "")
    ? status?.phase
    : undefined;
}

/** What is wrong with an object, in a few words. Nothing if it is healthy. */
export function troubleOf(kind: string, object: KubeObject): string | undefined {
  if (kind === "Pod") return podTrouble(object);
  if (/^(?:Deployment|StatefulSet|DaemonSet)$/.test(kind)) return rolloutTrouble(object);
  return generalTrouble(object) ?? (object.spec?.unschedulable ? "cordoned" : undefined);
}
