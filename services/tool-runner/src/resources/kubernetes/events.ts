import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { defineOperation, type Operation } from "../contract.ts";
import { type Cluster, nameSchema, namespaceSchema } from "./cluster.ts";
import { EVENT } from "./discovery.ts";
import { maskText } from "./masking.ts";
import type { KubeObject } from "./objects.ts";

const SHOWN_MAX = 50;
const MESSAGE_LENGTH_MAX = 400;

interface Event extends KubeObject {
  involvedObject: { kind?: string; namespace?: string; name?: string };
  type?: string;
  reason?: string;
  message?: string;
  count?: number;
  lastTimestamp?: string;
  eventTime?: string;
  series?: { count?: number; lastObservedTime?: string };
}

interface About {
  namespace?: string;
  kind?: string;
  name?: string;
  warnings?: boolean;
}

function timeOf({ series, lastTimestamp, eventTime, metadata }: Event): string {
  return series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp ?? "";
}

/** One line each, newest first. */
export async function eventLines(cluster: Cluster, about: About, signal: AbortSignal): Promise<string[]> {
  const { namespace, kind, name, warnings } = about;
  const fields = [
    kind && `involvedObject.kind=${kind}`,
    name && `involvedObject.name=${name}`,
    warnings && "type=Warning",
  ];
  const query = { fieldSelector: fields.filter(Boolean).join(",") };
  const found = await cluster.list<Event>({ type: EVENT, namespace, query, signal });
  return found
    .reverse()
    .sort((a, b) => Date.parse(timeOf(b)) - Date.parse(timeOf(a)))
    .map((event) => {
      const { involvedObject: object, type, reason, message = "" } = event;
      const subject = [object.kind, !namespace && object.namespace, object.name].filter(Boolean).join("/");
      const count = event.series?.count ?? event.count ?? 1;
      const said = maskText(message).replace(/\s+/g, " ").slice(0, MESSAGE_LENGTH_MAX);
      return `${timeOf(event)} ${type} ${reason} ${subject}${count > 1 ? ` (x${count})` : ""} - ${said}`;
    });
}

export function events(cluster: Cluster): Operation {
  return defineOperation({
    name: "k8s_events",
    description: "Recent Kubernetes events, newest first.",
    effect: Effect.READ,
    input: z.strictObject({
      namespace: namespaceSchema.optional().describe("By default, all of them."),
      name: nameSchema.optional().describe("Only about objects of this name."),
      warnings: z.boolean().optional().describe("Only warnings."),
    }),
    async run(about, { signal }) {
      const lines = await eventLines(cluster, about, signal);
      const older = lines.splice(SHOWN_MAX).length;
      if (older > 0) lines.push(`[${older} older events. Narrow by namespace, name or warnings.]`);
      return lines.join("\n") || "No events. Kubernetes usually keeps them for an hour.";
    },
  });
}
