import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import type { Operation } from "../contract.ts";
import type { Cluster } from "./cluster.ts";
import { titleOf } from "./objects.ts";
import { defineRemedy } from "./remedy.ts";
import { CHANGE_CAUSE, differs, revisionsOf, templateDiff } from "./revisions.ts";
import { confirmHealthy, requireUnpaused, workloadAddress, workloadSchema } from "./workload.ts";

export function rollback(cluster: Cluster): Operation {
  return defineRemedy(cluster, {
    name: "k8s_rollback",
    description:
      "Return a Deployment to an earlier revision, and wait until it is healthy. k8s_describe lists the revisions.",
    effect: Effect.RECONCILABLE,
    input: workloadSchema.extend({
      revision: z.int().min(1).optional().describe("By default, the last that differs from what runs now."),
    }),
    address: workloadAddress,
    async plan(deployment, { revision }, signal) {
      requireUnpaused(deployment);
      const title = titleOf(deployment);
      const current = deployment.spec?.template;
      const others = (await revisionsOf(cluster, deployment, signal)).filter(({ template }) =>
        differs(template, current),
      );
      if (others.length === 0) throw new Error(`${title} has no other revision to return to.`);
      const target = others.find(({ number }) => number === (revision ?? number));
      if (!target) {
        const numbers = others.map(({ number }) => number).join(", ");
        throw new Error(
          `Revision ${revision} is gone, or is what runs now. ${title} can return to: ${numbers}.`,
        );
      }
      return {
        text: `Roll ${title} back to revision ${target.number}.\n${templateDiff(current, target.template)}`,
        basis: [current, target.template],
        set: { "/spec/template": target.template },
        annotations: { [CHANGE_CAUSE]: `Rolled back to revision ${target.number} by Watchbill` },
      };
    },
    confirm: (deployment, _, signal) => confirmHealthy(cluster, deployment, signal),
  });
}
