import type { Api } from "./api.ts";

export interface Type {
  kind: string;
  /** Empty for the core group. */
  group: string;
  version: string;
  plural: string;
  namespaced: boolean;
}

interface Discovery {
  items?: {
    metadata: { name?: string };
    versions: {
      version: string;
      resources?: {
        resource: string;
        responseKind?: { kind: string };
        scope: string;
        shortNames?: string[];
        verbs?: string[];
      }[];
    }[];
  }[];
}

const AGGREGATED = ["v2", "v2beta1"]
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .join(",");

function builtIn(kind: string, group = ""): Type {
  return { kind, group, version: "v1", plural: `${kind.toLowerCase()}s`, namespaced: kind !== "Node" };
}

export const POD = builtIn("Pod");
export const NODE = builtIn("Node");
export const EVENT = builtIn("Event");
export const SECRET = builtIn("Secret");
export const REPLICA_SET = builtIn("ReplicaSet", "apps");
export const WORKLOADS = {
  deployment: builtIn("Deployment", "apps"),
  statefulset: builtIn("StatefulSet", "apps"),
  daemonset: builtIn("DaemonSet", "apps"),
};

/** Every type by each of its names. The server lists what it prefers first, and that keeps a contested name. */
export async function discover(api: Api, signal: AbortSignal): Promise<Map<string, Type>> {
  const roots = await Promise.all(
    ["api", "apis"].map((root) => api.json<Discovery>({ path: [root], accept: AGGREGATED, signal })),
  );
  const types = new Map<string, Type>();
  for (const { metadata, versions } of roots.flatMap(({ items = [] }) => items)) {
    const group = metadata.name ?? "";
    for (const { version, resources = [] } of versions) {
      for (const { resource: plural, responseKind, scope, shortNames = [], verbs } of resources) {
        if (!responseKind || !verbs?.includes("list")) continue;
        const type = { kind: responseKind.kind, group, version, plural, namespaced: scope === "Namespaced" };
        const names = [type.kind.toLowerCase(), plural, ...shortNames];
        for (const name of [...names, ...names.map((name) => `${name}.${group}`)])
          if (!types.has(name)) types.set(name, type);
      }
    }
  }
  return types;
}
