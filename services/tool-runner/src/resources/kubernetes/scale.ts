import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import type { Operation } from "../contract.ts";
import type { Cluster } from "./cluster.ts";
import { titleOf } from "./objects.ts";
import { defineRemedy } from "./remedy.ts";
import { confirmHealthy, workloadAddress, workloadSchema } from "./workload.ts";

export function scale(cluster: Cluster): Operation {
  return defineRemedy(cluster, {
    name: "k8s_scale",
    description:
      "Set a workload's number of replicas, and wait until it is healthy. An autoscaler may set it again.",
    effect: Effect.RECONCILABLE,
    input: workloadSchema.extend({
      kind: z.enum(["deployment", "statefulset"]).default("deployment"),
      replicas: z.int().min(0).max(1000),
    }),
    address: workloadAddress,
    async plan(workload, { replicas }) {
      const now = workload.spec?.replicas;
      if (now === replicas) throw new Error(`${titleOf(workload)} is already set to ${replicas}.`);
      return {
        text: `Scale ${titleOf(workload)}.\n-replicas: ${now}\n+replicas: ${replicas}`,
        basis: now,
        set: { "/spec/replicas": replicas },
      };
    },
    async confirm(workload, { replicas }, signal) {
      const now = workload.spec?.replicas;
      if (now !== replicas)
        throw new Error(
          `Something else, such as an autoscaler, has since set ${titleOf(workload)} to ${now}.`,
        );
      return confirmHealthy(cluster, workload, signal);
    },
  });
}
