import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { vi } from "vitest";

const { env } = process;
if (!env.KUBECONFIG) throw new Error("Set KUBECONFIG to the cluster to test.");

export const given = {
  image: env.WATCHBILL_TEST_IMAGE || "local/watchbill:test",
  sandboxImage: env.WATCHBILL_TEST_SANDBOX_IMAGE || "local/watchbill-sandbox:test",
  storageClass: env.WATCHBILL_TEST_STORAGE_CLASS,
  hostPath: env.WATCHBILL_TEST_HOST_PATH,
  waived: env.WATCHBILL_TEST_WAIVE_NETWORK_CHECK === "true",
  values: env.WATCHBILL_TEST_VALUES,
};

/** Begins the name of all that this run makes. */
export const prefix = `wb-test-${randomUUID().slice(0, 6)}`;
export const PATIENCE = "--timeout=600s";

/** Repeats a check until it stops throwing. */
export const eventually = (check) => vi.waitFor(check, { timeout: 300_000, interval: 500 });

export async function execute(program, args, input?, encoding = "utf8") {
  const running = promisify(execFile)(program, args, { encoding, maxBuffer: 2 ** 28 });
  // A program that ends before it has read all says why itself.
  running.child.stdin.on("error", () => {}).end(input);
  return (await running).stdout;
}

export const kubectl = (args, ...rest) => execute("kubectl", args.split(" "), ...rest);
export const create = (namespace, ...items) =>
  kubectl(`-n ${namespace} create -f -`, JSON.stringify({ apiVersion: "v1", kind: "List", items }));

export async function makeNamespace(name) {
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  await create(name, { apiVersion: "v1", kind: "Namespace", metadata: { name, labels } });
}

/** For a one-node cluster on this machine that has no provisioner. */
export async function makeVolumes(namespace, count) {
  for (let index = 0; index < count; index++) {
    const name = `${namespace}-${index}`;
    const path = join(given.hostPath, name);
    mkdirSync(path, { recursive: true });
    chmodSync(path, 0o777);
    const spec = {
      storageClassName: given.storageClass,
      capacity: { storage: "1Ti" },
      accessModes: ["ReadWriteOnce", "ReadWriteMany"],
      hostPath: { path },
    };
    await create(namespace, { apiVersion: "v1", kind: "PersistentVolume", metadata: { name }, spec });
  }
}

export async function namesOf(kind) {
  const names = await kubectl(`get ${kind} -o jsonpath={.items[*].metadata.name}`);
  return names.split(" ").filter((name) => name.startsWith(prefix));
}

/** A Deployment that the `restricted` level admits. */
export function deployment(name, containers, volumes = []) {
  const labels = { app: name };
  const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };
  const spec = {
    terminationGracePeriodSeconds: 1,
    securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
    containers: containers.map((container) => ({ image: given.image, securityContext, ...container })),
    volumes,
  };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name },
    spec: {
      strategy: { type: "Recreate" },
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec },
    },
  };
}

/** A JSON client for a Service. A forward ends with its pod, so a request that fails is sent again through a new one. */
export function reach(namespace, service, port, headers = {}) {
  let forward;
  function open() {
    const child = spawn("kubectl", ["-n", namespace, "port-forward", `service/${service}`, `:${port}`]);
    child.stderr.resume();
    const address = new Promise((resolve, reject) => {
      child.stdout.on("data", (data) => resolve(/127\.0\.0\.1:\d+/.exec(data)?.[0]));
      child.on("close", () => reject(new Error(`No pod of ${service} can be reached.`)));
    });
    return { child, address };
  }

  async function attempt(path, body) {
    forward ??= open();
    const used = forward;
    try {
      const response = await fetch(`http://${await used.address}${path}`, {
        method: body ? "POST" : "GET",
        headers,
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(30_000),
      });
      return { status: response.status, text: await response.text() };
    } catch (error) {
      used.child.kill();
      if (forward === used) forward = undefined;
      throw error;
    }
  }

  async function request(path, body?) {
    const { status, text } = await eventually(async () => {
      const answer = await attempt(path, body);
      if ([429, 503].includes(answer.status)) throw new Error(`${path}: ${answer.text}`);
      return answer;
    });
    if (status >= 300) throw new Error(`${path}: ${status} ${text}`);
    return JSON.parse(text);
  }
  return Object.assign(request, { close: () => forward?.child.kill() });
}

/** What a person would look at first after a failure. */
export async function diagnose() {
  const parts = [];
  for (const namespace of await namesOf("namespaces")) {
    const look = (args) => kubectl(`-n ${namespace} ${args}`).catch(({ stderr }) => stderr);
    parts.push(
      `== ${namespace}`,
      await look("get pods,pvc"),
      await look("get events --field-selector type=Warning"),
    );
    for (const pod of (await look("get pods -o name")).split("\n").filter(Boolean))
      parts.push(`-- ${pod}`, await look(`logs ${pod} --all-containers --tail=12`));
  }
  return parts.join("\n");
}
