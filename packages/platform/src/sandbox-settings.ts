import { z } from "zod";

const image = z.string().regex(/^\w[\w./:@-]*$/, "Expected an image's name, such as debian:stable-slim");

const quantities = z.record(z.string(), z.union([z.string(), z.number()]));

const pod = z.strictObject({
  /** It should hold nothing else, enforce the `restricted` level and deny all traffic. */
  namespace: z
    .string()
    .regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, "Expected a namespace's name")
    .default("watchbill-sandbox"),
  image: image.default("watchbill-sandbox"),
  imagePullPolicy: z.enum(["Always", "IfNotPresent", "Never"]).default("IfNotPresent"),
  imagePullSecrets: z
    .array(z.union([z.string().transform((name) => ({ name })), z.strictObject({ name: z.string() })]))
    .default([]),
  runtimeClass: z.string().optional(),
  /** Of each container. */
  resources: z
    .strictObject({ requests: quantities.optional(), limits: quantities.optional() })
    .default({ requests: { cpu: "50m", memory: "128Mi" }, limits: { memory: "1Gi" } }),
  workspaceMb: z
    .int()
    .min(1)
    .max(2 ** 24)
    .default(2048),
  nodeSelector: z.record(z.string(), z.string()).default({}),
  tolerations: z.array(z.record(z.string(), z.union([z.string(), z.number()]))).default([]),
  /** Lets commands run in a cluster that does not keep them off the network. */
  waiveNetworkCheck: z.boolean().default(false),
  /** How long a pod outlives its finished tree, for follow-ups and applied proposals. */
  keepMinutes: z.number().min(0).default(60),
});

export const sandboxSettings = z.strictObject({
  kind: z.enum(["auto", "bubblewrap", "docker", "pod", "none"]).default("auto"),
  pod: pod.prefault({}),
  /** What the Docker sandbox runs commands in. It needs bash. */
  image: image.default("debian:stable-slim"),
  /** What `docker_run` may use. */
  images: z.array(image).default([]),
  memoryMb: z
    .int()
    .min(16)
    .max(2 ** 24)
    .default(4096),
  /** Threads count too. */
  processes: z
    .int()
    .min(16)
    .max(2 ** 22)
    .default(1024),
  tmpMb: z
    .int()
    .min(1)
    .max(2 ** 24)
    .default(1024),
  outputMb: z
    .int()
    .min(1)
    .max(2 ** 24)
    .default(4096),
});
