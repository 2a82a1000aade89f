import { Effect } from "@watchbill/protocol";
import { defineOperation, type Operation } from "../contract.ts";
import { type Cluster, objectSchema } from "./cluster.ts";
import { yaml } from "./objects.ts";
import { shown } from "./pod-secrets.ts";

export function get(cluster: Cluster): Operation {
  return defineOperation({
    name: "k8s_get",
    description:
      "Read one Kubernetes object in full, as YAML. Secret values are hidden. To diagnose, use k8s_describe.",
    effect: Effect.READ,
    input: objectSchema,
    async run({ kind, ...address }, { signal }) {
      const object = await cluster.get({ type: await cluster.type(kind, signal), ...address }, signal);
      return yaml(await shown(cluster, object, signal));
    },
  });
}
