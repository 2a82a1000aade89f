import { createTwoFilesPatch } from "diff";
import type { Cluster } from "./cluster.ts";
import { REPLICA_SET } from "./discovery.ts";
import { mask } from "./masking.ts";
import { type KubeObject, selectorOf, type Template, yaml } from "./objects.ts";

export const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";
export const CHANGE_CAUSE = "kubernetes.io/change-cause";

export interface Revision {
  number: number;
  template: Template;
  replicaSet: KubeObject;
}

/** A Deployment's history, newest first. */
export async function revisionsOf(
  cluster: Cluster,
  deployment: KubeObject,
  signal: AbortSignal,
): Promise<Revision[]> {
  const { namespace, uid } = deployment.metadata;
  const query = { labelSelector: selectorOf(deployment) };
  return (await cluster.list({ type: REPLICA_SET, namespace, query, signal }))
    .filter(({ metadata }) => metadata.ownerReferences?.some((owner) => owner.uid === uid))
    .map((replicaSet) => {
      const template = structuredClone(replicaSet.spec?.template ?? {});
      delete template.metadata?.labels?.["pod-template-hash"];
      const number = Number(replicaSet.metadata.annotations?.["deployment.kubernetes.io/revision"] ?? 0);
      return { number, template, replicaSet };
    })
    .sort((a, b) => b.number - a.number);
}

/** A restart makes a revision, but changes nothing that runs. */
function substance({ metadata, spec }: Template = {}): Template {
  const { [RESTARTED_AT]: _, ...annotations } = metadata?.annotations ?? {};
  return { metadata: { labels: metadata?.labels, annotations }, spec };
}

export function differs(a?: Template, b?: Template): boolean {
  return JSON.stringify(substance(a)) !== JSON.stringify(substance(b));
}

export function templateDiff(from?: Template, to?: Template): string {
  const [before, after] = [yaml(mask(substance(from))), yaml(mask(substance(to)))];
  if (before === after) return "Only hidden values differ.";
  const patch = createTwoFilesPatch("", "", before, after, "", "", { context: 2 });
  return patch.slice(patch.indexOf("@@")).trimEnd();
}
