import type { V1Container, V1ContainerState, V1ContainerStatus } from "@kubernetes/client-node";
import { Effect, messageOf } from "@watchbill/protocol";
import { defineOperation, type Operation } from "../contract.ts";
import { type Cluster, objectSchema } from "./cluster.ts";
import { POD } from "./discovery.ts";
import { eventLines } from "./events.ts";
import { troubleOf } from "./health.ts";
import { maskText } from "./masking.ts";
import { containersOf, type KubeObject, selectorOf, statusesOf, titleOf, yaml } from "./objects.ts";
import { shown } from "./pod-secrets.ts";
import { CHANGE_CAUSE, differs, revisionsOf, templateDiff } from "./revisions.ts";

const LINES_MAX = 10;

function stateText({ running, waiting, terminated }: V1ContainerState = {}): string | undefined {
  if (running) return `running since ${running.startedAt}`;
  if (waiting) return `waiting, ${waiting.reason} ${waiting.message ?? ""}`.trim();
  if (!terminated) return undefined;
  const { exitCode, reason, finishedAt, message = "" } = terminated;
  return `exit ${exitCode} (${reason}) at ${finishedAt} ${message}`.trim();
}

function brief(value?: object): string | undefined {
  return value && Object.keys(value).length > 0 ? JSON.stringify(value) : undefined;
}

function containerView(container: V1Container, status?: V1ContainerStatus): object {
  return {
    name: container.name,
    image: container.image,
    state: stateText(status?.state),
    ready: status?.ready,
    restarts: status?.restartCount,
    lastTermination: stateText(status?.lastState),
    command: brief(container.command),
    args: brief(container.args),
    env: container.env?.map(({ name, value, valueFrom }) =>
      valueFrom ? `${name} from ${brief(valueFrom)}` : `${name}=${value ?? ""}`,
    ),
    envFrom: brief(container.envFrom),
    resources: brief(container.resources),
    startupProbe: brief(container.startupProbe),
    readinessProbe: brief(container.readinessProbe),
    livenessProbe: brief(container.livenessProbe),
  };
}

function summary(object: KubeObject): object {
  const { kind = "", metadata, spec, status } = object;
  const { conditions, ...otherStatus } = status ?? {};
  const containers = containersOf(kind === "Pod" ? spec : spec?.template?.spec).map((container) =>
    containerView(
      container,
      statusesOf(object).find(({ name }) => name === container.name),
    ),
  );
  const runs = containers.length > 0;
  return {
    object: titleOf(object),
    trouble: troubleOf(kind, object) ?? "none seen",
    created: metadata.creationTimestamp,
    deleting: metadata.deletionTimestamp,
    owner: metadata.ownerReferences?.map(({ kind, name }) => `${kind}/${name}`).join(", "),
    labels: brief(metadata.labels),
    node: spec?.nodeName,
    replicas: spec?.replicas,
    paused: spec?.paused,
    conditions: conditions?.map(({ type, status, reason, message }) =>
      [`${type}=${status}`, reason, message].filter(Boolean).join(" "),
    ),
    containers: runs ? containers : undefined,
    spec: runs ? undefined : spec,
    keys: object.data && Object.keys(object.data),
    // A node lists every image that it holds.
    status: kind === "Pod" ? status?.phase : brief(status && { ...otherStatus, images: undefined }),
  };
}

async function podLines(cluster: Cluster, object: KubeObject, signal: AbortSignal): Promise<string[]> {
  const { name, namespace } = object.metadata;
  const query =
    object.kind === "Node"
      ? { fieldSelector: `spec.nodeName=${name}` }
      : { labelSelector: selectorOf(object) };
  return (await cluster.list({ type: POD, namespace, query, signal }))
    .map((pod) => ({ pod, trouble: troubleOf("Pod", pod) }))
    .sort((a, b) => Number(!a.trouble) - Number(!b.trouble))
    .map(
      ({ pod: { metadata, status }, trouble }) =>
        `${metadata.namespace}/${metadata.name} ${trouble ?? status?.phase}`,
    );
}

async function revisionLines(
  cluster: Cluster,
  deployment: KubeObject,
  signal: AbortSignal,
): Promise<string[]> {
  const revisions = await revisionsOf(cluster, deployment, signal);
  const current = deployment.spec?.template;
  const earlier = revisions.find(({ template }) => differs(template, current));
  return revisions.map(({ number, template, replicaSet: { metadata, status } }) => {
    const images = containersOf(template.spec).map(({ image }) => image);
    const cause = maskText(metadata.annotations?.[CHANGE_CAUSE] ?? "");
    const line = `${number} created ${metadata.creationTimestamp}, ${status?.readyReplicas ?? 0}/${status?.replicas ?? 0} ready, ${images.join(" ")} ${cause}`;
    return number === earlier?.number
      ? `${line}\nChanged since revision ${number}:\n${templateDiff(template, current)}`
      : line.trim();
  });
}

/** What cannot be read does not cost the model the rest. */
async function section(title: string, reading: Promise<string[]>): Promise<string> {
  const lines = await reading.catch((error: unknown) => [`Not read. ${messageOf(error)}`]);
  const more = lines.splice(LINES_MAX).length;
  if (more > 0) lines.push(`and ${more} more`);
  return `\n${title}:\n${lines.join("\n") || "None."}\n`;
}

export function describe(cluster: Cluster): Operation {
  return defineOperation({
    name: "k8s_describe",
    description:
      "Diagnose one Kubernetes object: its conditions, containers, last termination, probes, owner, pods, revisions, last change and recent events.",
    effect: Effect.READ,
    input: objectSchema,
    async run({ kind, ...address }, { signal }) {
      const type = await cluster.type(kind, signal);
      const object = await cluster.get({ type, ...address }, signal);
      const { name, namespace } = object.metadata;
      const sections = await Promise.all([
        (type.kind === "Node" || selectorOf(object)) && section("Pods", podLines(cluster, object, signal)),
        type.kind === "Deployment" && section("Revisions", revisionLines(cluster, object, signal)),
        section("Events", eventLines(cluster, { kind: type.kind, namespace, name }, signal)),
      ]);
      return yaml(summary(await shown(cluster, object, signal))) + sections.filter(Boolean).join("");
    },
  });
}
