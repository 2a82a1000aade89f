// The source of the chart's values.schema.json. Its values.yaml has the defaults, and says what each is for.
import { z } from "zod";

const section = (shape) => z.strictObject(shape).partial();
const text = z.string();
const flag = z.boolean();
const name = z.string().regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/);
const nameOrNone = z.string().regex(/^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$/);
const strings = z.record(text, text);
const count = z.int32().min(1);
// Kubernetes, or Watchbill at its start, checks what is inside these.
const object = z.looseObject({});
const objects = z.array(object);

const additions = { env: objects, volumes: objects, volumeMounts: objects, podAnnotations: strings };
const service = { replicas: z.int32().min(0), resources: object, existingSecret: nameOrNone, ...additions };
const volume = { sizeGi: count, storageClass: text };
const image = { repository: text.min(1), tag: text };

export const values = section({
  global: object,
  profile: z.enum(["default", "pilot"]),
  image: section({
    registry: text,
    ...image,
    pullPolicy: z.enum(["Always", "IfNotPresent", "Never"]),
    pullSecrets: z.array(name),
  }),
  model: text,
  settings: object,
  credentials: section({ existingSecret: nameOrNone }),
  spaces: section({ files: strings, volume: object, path: text }),
  services: section({ enabled: flag, ...additions }),
  registry: section(service),
  operator: section(service),
  hookGate: section(service),
  toolRunner: section({ ...service, existingClaim: nameOrNone, serviceAccountAnnotations: strings }),
  gateway: section(service),
  pilot: section({ ...volume, existingClaim: nameOrNone, resources: object }),
  admin: section({ enabled: flag, resources: object, ...additions }),
  nats: section({
    replicas: z.literal([1, 3]),
    ...volume,
    image: text,
    resources: object,
    external: section({
      url: z.string().regex(/^((nats|tls):\/\/[^@,/\s]+(,(nats|tls):\/\/[^@,/\s]+)*)?$/),
      caSecret: nameOrNone,
    }),
  }),
  kubernetes: section({
    enabled: flag,
    spaces: z.array(text.min(1)).min(1),
    namespaces: z.array(name),
    extraRules: objects,
    remediation: section({ namespaces: z.array(name), cordon: flag }),
  }),
  sandbox: section({
    namespace: nameOrNone,
    createNamespace: flag,
    image: section(image),
    imagePullSecrets: z.array(name),
    runtimeClass: text,
    resources: object,
    workspaceMb: count,
    keepMinutes: count,
    nodeSelector: strings,
    tolerations: objects,
    waiveNetworkCheck: flag,
    quota: z.record(text, z.union([text, z.number()])),
  }),
  networkPolicy: section({
    enabled: flag,
    gatewayFrom: objects,
    metricsFrom: objects,
    natsFrom: objects,
    extraEgress: objects,
  }),
  ingress: section({
    enabled: flag,
    host: text,
    className: text,
    tlsSecret: nameOrNone,
    annotations: strings,
  }),
  monitoring: section({ serviceMonitor: flag, prometheusRule: flag, labels: strings }),
  autoscaling: section({ enabled: flag, prometheusUrl: text, maxReplicas: count }),
  podSecurityContext: object,
  priorityClassName: text,
  nodeSelector: strings,
  tolerations: objects,
});
