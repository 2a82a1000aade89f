import { digestOf } from "@watchbill/platform";
import type { SandboxSettings } from "../sandbox/sandbox.ts";
import { MOUNT } from "../workspace/paths.ts";
import { BUNDLE_PARTS, backstage, SHELLS, type Shell, STATE } from "./layout.ts";
import { WARDEN } from "./scripts.ts";

export const LABEL = "watchbill/sandbox";
export const WORKSPACE = "watchbill/workspace";
const USER = 10001;
/** `files` writes these, and a shell only reads them. */
const STAGED = [...BUNDLE_PARTS, "turn"];
const SCRATCH = { tmp: "/tmp", shm: "/dev/shm" };

export function podName(workspaceId: string): string {
  return `workspace-${digestOf(workspaceId).slice(0, 24)}`;
}

export function manifest(
  workspaceId: string,
  { pod, tmpMb }: SandboxSettings,
  claims: Record<string, string> = {},
): object {
  const container = (name: string, script: string, volumeMounts: object[]): object => ({
    name,
    image: pod.image,
    imagePullPolicy: pod.imagePullPolicy,
    command: ["bash", "-c", script],
    resources: pod.resources,
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ["ALL"] },
    },
    volumeMounts,
  });
  // A volume's top belongs to root, and Git distrusts such a folder. So the workspace is one made inside it.
  const workspace = { name: "workspace", mountPath: MOUNT, subPath: "work" };
  const maker = container("prepare", "mkdir -p /volume/work", [{ name: "workspace", mountPath: "/volume" }]);
  const files = container("files", "while :; do sleep 3600; done", [
    workspace,
    { name: "state", mountPath: STATE },
    ...SHELLS.flatMap((shell) =>
      STAGED.map((name) => ({ name: `${shell}-${name}`, mountPath: backstage(shell, name) })),
    ),
  ]);
  const shellContainer = (shell: Shell): object =>
    container(shell, WARDEN, [
      { ...workspace, readOnly: shell === "read" },
      ...STAGED.map((name) => ({ name: `${shell}-${name}`, mountPath: `/${name}`, readOnly: true })),
      ...Object.entries(SCRATCH).map(([name, mountPath]) => ({ name: `${shell}-${name}`, mountPath })),
    ]);
  // A full tmpfs fails a write. A full folder on disk would get the pod evicted.
  const scratch = { medium: "Memory", sizeLimit: `${tmpMb}Mi` };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      name: podName(workspaceId),
      labels: { [LABEL]: "workspace", "app.kubernetes.io/managed-by": "watchbill" },
      annotations: {
        [WORKSPACE]: workspaceId,
        ...claims,
        "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
      },
    },
    spec: {
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      terminationGracePeriodSeconds: 1,
      runtimeClassName: pod.runtimeClass || undefined,
      imagePullSecrets: pod.imagePullSecrets,
      nodeSelector: pod.nodeSelector,
      tolerations: pod.tolerations,
      securityContext: {
        runAsNonRoot: true,
        runAsUser: USER,
        runAsGroup: USER,
        seccompProfile: { type: "RuntimeDefault" },
      },
      initContainers: [maker],
      containers: [files, ...SHELLS.map(shellContainer)],
      volumes: [
        { name: "workspace", emptyDir: { sizeLimit: `${pod.workspaceMb}Mi` } },
        { name: "state", emptyDir: {} },
        ...SHELLS.flatMap((shell) => [
          ...STAGED.map((name) => ({ name: `${shell}-${name}`, emptyDir: {} })),
          ...Object.keys(SCRATCH).map((name) => ({ name: `${shell}-${name}`, emptyDir: scratch })),
        ]),
      ],
    },
  };
}
