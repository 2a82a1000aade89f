import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import type { Operation } from "../contract.ts";
import { type Cluster, nameSchema } from "./cluster.ts";
import { NODE } from "./discovery.ts";
import { troubleOf } from "./health.ts";
import { type KubeObject, titleOf } from "./objects.ts";
import { defineRemedy } from "./remedy.ts";

function isCordoned({ spec }: KubeObject): boolean {
  return spec?.unschedulable ?? false;
}

function stateOf(node: KubeObject): string {
  return `${titleOf(node)} is ${isCordoned(node) ? "cordoned" : "open to new pods"}.`;
}

export function cordon(cluster: Cluster): Operation {
  return defineRemedy(cluster, {
    name: "k8s_cordon",
    description: "Keep new pods off a node, or let them on again. The pods that it has keep running.",
    effect: Effect.RECONCILABLE,
    input: z.strictObject({
      node: nameSchema,
      cordoned: z.boolean().default(true).describe("False to uncordon."),
    }),
    address: ({ node }) => ({ type: NODE, name: node }),
    async plan(node, { cordoned }, signal) {
      if (isCordoned(node) === cordoned) throw new Error(`Nothing to do: ${stateOf(node)}`);
      const others = (await cluster.list({ type: NODE, signal })).filter(
        (other) => other.metadata.uid !== node.metadata.uid && !troubleOf("Node", other),
      );
      return {
        text: `${cordoned ? "Cordon" : "Uncordon"} ${titleOf(node)}. Other healthy nodes that take pods: ${others.length}.`,
        basis: others.length === 0,
        set: { "/spec/unschedulable": cordoned },
      };
    },
    async confirm(node, { cordoned }) {
      if (isCordoned(node) !== cordoned) throw new Error(`It has been changed again: ${stateOf(node)}`);
      return stateOf(node);
    },
  });
}
