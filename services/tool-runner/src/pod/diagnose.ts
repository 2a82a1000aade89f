import { randomUUID } from "node:crypto";
import type { Env } from "@watchbill/platform";
import type { Sandbox, SandboxSettings } from "../sandbox/sandbox.ts";
import { manifest, podName } from "./manifest.ts";
import { Namespace } from "./namespace.ts";
import { podSandbox } from "./sandbox.ts";

/** Starts a pod that belongs to no tree, for as long as a trial takes. */
export async function withTrialPod(
  { settings, env }: { settings: SandboxSettings; env: Env },
  trial: (sandbox: Sandbox) => Promise<void>,
): Promise<void> {
  const namespace = new Namespace(settings.pod.namespace, env);
  const id = `trial-${randomUUID()}`;
  const [pod, { signal }] = [podName(id), new AbortController()];
  await namespace.create(manifest(id, settings), signal);
  try {
    await namespace.settled(pod, signal);
    await trial(podSandbox({ namespace, pod }, settings, env));
  } finally {
    await namespace.remove(pod, signal);
  }
}
