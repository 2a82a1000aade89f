import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import type { Operation } from "../contract.ts";
import type { Cluster } from "./cluster.ts";
import { titleOf } from "./objects.ts";
import { defineRemedy } from "./remedy.ts";
import { RESTARTED_AT } from "./revisions.ts";
import { confirmHealthy, requireUnpaused, workloadAddress, workloadSchema } from "./workload.ts";

export function restart(cluster: Cluster): Operation {
  return defineRemedy(cluster, {
    name: "k8s_restart",
    description: "Replace a workload's pods by its own rollout strategy, and wait until it is healthy.",
    effect: Effect.IDEMPOTENT,
    input: workloadSchema.extend({
      kind: z.enum(["deployment", "statefulset", "daemonset"]).default("deployment"),
    }),
    address: workloadAddress,
    async plan(workload) {
      requireUnpaused(workload);
      const {
        template,
        updateStrategy,
        replicas = workload.status?.desiredNumberScheduled,
      } = workload.spec ?? {};
      if (updateStrategy?.type === "OnDelete")
        throw new Error(
          `${titleOf(workload)} updates OnDelete, so no pod would restart. A person must delete its pods.`,
        );
      if (replicas === 0) throw new Error(`${titleOf(workload)} has no pods to restart.`);
      const annotations = { ...template?.metadata?.annotations, [RESTARTED_AT]: new Date().toISOString() };
      return {
        text: `Restart ${titleOf(workload)}. Pods to replace: ${replicas}.`,
        basis: template,
        set: { "/spec/template/metadata/annotations": annotations },
      };
    },
    confirm: (workload, _, signal) => confirmHealthy(cluster, workload, signal),
  });
}
