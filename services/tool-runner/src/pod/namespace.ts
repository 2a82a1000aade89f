import { setTimeout as sleep } from "node:timers/promises";
import type { KubeConfig } from "@kubernetes/client-node";
import type { Env } from "@watchbill/platform";
import { Fault, messageOf } from "@watchbill/protocol";
import { Api, Refused, type Request } from "../resources/kubernetes/api.ts";
import { loadKubeconfig } from "../resources/kubernetes/kubeconfig.ts";
import { LABEL } from "./manifest.ts";

const POLL_MS = 250;
const START_MS_MAX = 180_000;
/** Waiting does not help with these. */
const HOPELESS = /^(ErrImageNeverPull|ImagePullBackOff|InvalidImageName|CreateContainerConfigError)$/;

interface Reasoned {
  reason?: string;
  message?: string;
}

interface ContainerStatus {
  state: { running?: object; waiting?: Reasoned };
}

export interface Pod {
  metadata: {
    name: string;
    uid: string;
    resourceVersion: string;
    creationTimestamp: string;
    deletionTimestamp?: string;
    annotations?: Record<string, string>;
  };
  status: Reasoned & {
    phase: string;
    conditions?: (Reasoned & { status: string })[];
    initContainerStatuses?: ContainerStatus[];
    containerStatuses?: ContainerStatus[];
  };
}

/** Why a pod's files can no longer be had. */
export function endOf({ metadata, status }: Pod): string | undefined {
  if (metadata.deletionTimestamp) return "was deleted";
  if (status.phase !== "Failed" && status.phase !== "Succeeded") return undefined;
  return `has ended (${[status.reason ?? status.phase, status.message].filter(Boolean).join(": ")})`;
}

export function podFault(detail: string): Fault {
  return new Fault(
    "UNAVAILABLE",
    `${detail}\nWatchbill's operator should check sandbox.pod with \`watchbill doctor\`.`,
  );
}

/** The pods of the sandbox's namespace. */
export class Namespace {
  readonly name: string;
  readonly config: () => Promise<KubeConfig>;
  readonly #api: Api;

  constructor(name: string, env: Env) {
    // In a cluster, a kubeconfig is there for a resource, and may well name another cluster.
    const { KUBERNETES_SERVICE_HOST } = env;
    const own = KUBERNETES_SERVICE_HOST ? { KUBERNETES_SERVICE_HOST } : env;
    const host = { name: "sandbox.pod", env: own, conceal: (secret: string) => secret };
    this.name = name;
    this.#api = new Api(host, () => loadKubeconfig({}, host));
    this.config = () => this.#api.config();
  }

  get(name: string, signal: AbortSignal): Promise<Pod | undefined> {
    return this.#ask({ path: [name], signal }, [404]);
  }

  /** Gives nothing if there is one of that name, or the quota has no room or was being updated. */
  create(body: object, signal: AbortSignal): Promise<Pod | undefined> {
    return this.#ask({ path: [], method: "POST", body, signal }, [409]).catch((error: unknown) =>
      messageOf(error).includes("exceeded quota") ? undefined : Promise.reject(error),
    );
  }

  async list(signal: AbortSignal): Promise<Pod[]> {
    return (
      (await this.#ask<{ items: Pod[] }>({ path: [], query: { labelSelector: LABEL }, signal }))?.items ?? []
    );
  }

  async annotate({ metadata }: Pod, key: string, value: string, signal: AbortSignal): Promise<void> {
    const patch = [{ op: "add", path: `/metadata/annotations/${key.replace("/", "~1")}`, value }];
    await this.#ask({ path: [metadata.name], patch, signal }, [404]);
  }

  /** Given a version, it leaves a pod that has changed since. */
  async remove(name: string, signal: AbortSignal, resourceVersion?: string): Promise<void> {
    const body = { preconditions: { resourceVersion } };
    await this.#ask({ path: [name], method: "DELETE", body, signal }, [404, 409]);
  }

  /** Waits until all of its containers run, or it is past running. */
  async settled(name: string, signal: AbortSignal): Promise<Pod | undefined> {
    const giveUpMs = Date.now() + START_MS_MAX;
    for (; ; await sleep(POLL_MS, undefined, { signal })) {
      const pod = await this.get(name, signal);
      const {
        initContainerStatuses = [],
        containerStatuses: containers = [],
        conditions = [],
      } = pod?.status ?? {};
      if (!pod || endOf(pod) || (containers.length > 0 && containers.every(({ state }) => state.running)))
        return pod;
      const why =
        [...initContainerStatuses, ...containers].find(({ state }) => state.waiting)?.state.waiting ??
        conditions.find(({ status }) => status === "False");
      if (HOPELESS.test(why?.reason ?? "") || Date.now() > giveUpMs)
        throw podFault(
          `The pod ${this.name}/${name} does not start: ${why?.reason ?? "Pending"}. ${why?.message ?? ""}`,
        );
    }
  }

  async #ask<Body = Pod>(request: Request, expected: number[] = []): Promise<Body | undefined> {
    const path = ["api", "v1", "namespaces", this.name, "pods", ...request.path];
    try {
      return await this.#api.json<Body>({ ...request, path });
    } catch (error) {
      request.signal.throwIfAborted();
      if (error instanceof Refused && expected.includes(error.status)) return undefined;
      // What follows the first line is a remedy for resources.
      throw podFault(`The workspace's pod cannot be had. ${messageOf(error).split("\n")[0]}`);
    }
  }
}
