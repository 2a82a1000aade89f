import { REDACTED } from "../../secrets.ts";
import type { Cluster } from "./cluster.ts";
import { SECRET } from "./discovery.ts";
import { mask } from "./masking.ts";
import type { KubeObject } from "./objects.ts";

/** Anything shorter would turn up by chance. */
const LENGTH_MIN = 6;

function secretNames(value: unknown, key = ""): string[] {
  if (typeof value === "string") return key === "secretName" ? [value] : [];
  if (typeof value !== "object" || value === null) return [];
  if (/^secret(?:Ref|KeyRef)?$/.test(key) && "name" in value) return [String(value.name)];
  return Object.entries(value).flatMap(([key, item]) => secretNames(item, key));
}

/** A program may print what it was given. This gives a filter for what a pod has said. */
export async function podMask(
  cluster: Cluster,
  pod: KubeObject,
  signal: AbortSignal,
): Promise<(text: string) => string> {
  const values: string[] = [];
  mask(pod.spec, (value) => values.push(value));
  const { namespace } = pod.metadata;
  await Promise.all(
    [...new Set(secretNames(pod.spec))].map(async (name) => {
      // An account that may not read Secrets may still read logs.
      const secret = await cluster.get({ type: SECRET, namespace, name }, signal).catch(() => undefined);
      for (const encoded of Object.values(secret?.data ?? {}))
        values.push(encoded, Buffer.from(encoded, "base64").toString());
    }),
  );
  const lines = [...new Set(values.flatMap((value) => value.split("\n").map((line) => line.trim())))]
    .filter((line) => line.length >= LENGTH_MIN)
    .sort((a, b) => b.length - a.length);
  return (text) => lines.reduce((masked, line) => masked.replaceAll(line, REDACTED), text);
}

/** The object as a model may see it. A container's last words are in its pod's status. */
export async function shown(cluster: Cluster, object: KubeObject, signal: AbortSignal): Promise<KubeObject> {
  if (object.kind !== "Pod") return mask(object);
  const hide = await podMask(cluster, object, signal);
  const status = JSON.stringify(object.status ?? {}, (key, value) =>
    key === "message" ? hide(value) : value,
  );
  return mask({ ...object, status: JSON.parse(status) });
}
