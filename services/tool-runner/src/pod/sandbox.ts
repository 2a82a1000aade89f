import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { Env } from "@watchbill/platform";
import { Fault } from "@watchbill/protocol";
import { ordersFor, quote } from "../sandbox/container-init.ts";
import { limited } from "../sandbox/limits.ts";
import { type Ending, type Job, NoSandbox, type Sandbox, type SandboxSettings } from "../sandbox/sandbox.ts";
import { type Archive, ask } from "./ask.ts";
import { type Exec, exec, type Place } from "./exec.ts";
import { BUNDLE_PARTS, type Shell } from "./layout.ts";
import { reaches } from "./reaches.ts";
import { COMMAND_LINE } from "./scripts.ts";

const WAIVER = "To let commands use the cluster's network, set sandbox.pod.waiveNetworkCheck.";

function requireEnforceable({ only, network, image }: Job): void {
  const refusal =
    (only && "confine a command to some paths, as a sandbox hook asks. Use the file tools") ||
    (network && "give one command a network, as this tool's grant asks. Use a resource, such as http") ||
    (image && "run another image. Use bash");
  if (refusal) throw new Fault("FORBIDDEN", `Nothing was run: the pod sandbox cannot ${refusal}.`);
}

async function requireSealed(place: Place, env: Env, signal: AbortSignal): Promise<void> {
  const peer = { host: env.WATCHBILL_POD_IP ?? "", port: Number(env.WATCHBILL_ADMIN_PORT) };
  // That a pod cannot reach a closed port would prove nothing.
  if (!peer.host || !peer.port || !(await reaches(peer))) {
    throw new NoSandbox(
      "The pod's network cannot be checked, since the runner does not answer at WATCHBILL_POD_IP and WATCHBILL_ADMIN_PORT.",
      `Set both in the runner's environment, and have it listen there. ${WAIVER}`,
    );
  }
  if (await ask(place, ["sealed", peer], { signal })) return;
  throw new NoSandbox(
    "The pod can reach the runner, so this cluster does not keep commands off the network.",
    `Deny all traffic in the namespace ${place.namespace.name}, with a network plugin that enforces NetworkPolicy. ${WAIVER}`,
  );
}

/** The parts themselves are left out: in the pod they are mount points, which tar may not touch. */
function archiveOf(folder: string): Archive {
  const parts = BUNDLE_PARTS.filter((part) => existsSync(join(folder, part)));
  return {
    folder,
    paths: parts.flatMap((part) => readdirSync(join(folder, part)).map((name) => join(part, name))),
  };
}

/** It is the end of the turn that kills a command. */
async function command(place: Place, container: Shell, job: Job, memoryMb: number): Promise<Ending> {
  const { signal, onOutput } = job;
  let announce = (): void => {};
  const ready = new Promise<void>((resolve) => {
    announce = resolve;
  });
  const onReport = (text: string): void => void (text.includes("ready\n") && announce());
  const running: Exec = await exec(place, { container, command: COMMAND_LINE, onOutput, onReport, signal });
  const ordered = await Promise.race([ready.then(() => !signal.aborted), running.closed.then(() => false)]);
  if (ordered) await running.send(`set -- ${quote(job.script)}; ${ordersFor(job, [], memoryMb)}`);
  else running.close();
  const report = await running.closed;
  const [, status, leftovers] = /^ended (\d+) ?(\w*)$/m.exec(report) ?? [];
  // With no word at all, the command may have started.
  if (ordered && !status) return {};
  if (status && (/^started$/m.test(report) || status !== "1"))
    return { exitCode: Number(status), leftovers: Boolean(leftovers) };
  signal.throwIfAborted();
  throw new NoSandbox(report, "Check sandbox.pod.image, and that the folder to start in still exists.");
}

/** A container runs one command at a time, which is what lets it kill all that a command has started. */
export function podSandbox(place: Place, settings: SandboxSettings, env: Env): Sandbox {
  let sealed = settings.pod.waiveNetworkCheck;
  async function run(job: Job): Promise<Ending> {
    const { signal, bundle = "" } = job;
    requireEnforceable(job);
    if (!sealed) await requireSealed(place, env, signal);
    sealed = true;
    const shell = job.writable ? "write" : "read";
    let ending: Ending = {};
    await ask(place, ["turn", { shell, bundle: basename(bundle) }], {
      signal,
      lock: shell,
      archive: async () => archiveOf(bundle),
      async onGranted() {
        ending = await command(place, shell, job, settings.memoryMb);
        return ending.exitCode !== undefined;
      },
    }).catch((error) => {
      throw signal.aborted ? signal.reason : error;
    });
    return ending;
  }
  return limited({ run }, settings.outputMb);
}
