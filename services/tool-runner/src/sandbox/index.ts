import { devNull } from "node:os";
import { type Env, loadSettings } from "@watchbill/platform";
import { messageOf } from "@watchbill/protocol";
import { withTrialPod } from "../pod/diagnose.ts";
import { MOUNT } from "../workspace/paths.ts";
import { bubblewrap } from "./bubblewrap.ts";
import { docker } from "./docker.ts";
import { findEngine } from "./engine.ts";
import { countsProcessesApart } from "./kernel.ts";
import { lazily } from "./lazily.ts";
import { limited } from "./limits.ts";
import { type Job, NoSandbox, type Sandbox, type SandboxSettings } from "./sandbox.ts";

export { hasEngine } from "./engine.ts";

const TRIAL_MS = 30_000;

export interface SandboxOptions {
  /** Real paths that no command may see. */
  hidden: string[];
  /** Bubblewrap's path. */
  program(): Promise<string>;
  settings?: SandboxSettings;
  env?: Env;
}

export interface Finding {
  name: string;
  ok: boolean;
  detail: string;
  remedy?: string;
}

function complete({ hidden, program, settings, env = {} }: SandboxOptions): Required<SandboxOptions> {
  return { hidden, program, env, settings: settings ?? loadSettings({ WATCHBILL_CONFIG: devNull }).sandbox };
}

/** Throws unless a command really runs. */
async function tryOut(sandbox: Sandbox, more: Partial<Job> = {}): Promise<void> {
  const nothing = { variables: {}, workspace: "/", only: [], writable: false, cwd: ".", onOutput() {} };
  const { exitCode } = await sandbox.run({
    ...nothing,
    script: ":",
    ...more,
    signal: AbortSignal.timeout(TRIAL_MS),
  });
  if (exitCode !== 0)
    throw new NoSandbox("An empty command failed.", "Raise sandbox.memoryMb and sandbox.processes.");
}

async function choose(options: Required<SandboxOptions>): Promise<"bubblewrap" | "docker"> {
  const { kind } = options.settings;
  if (kind === "pod") throw new NoSandbox("This call has no pod.", "See docs/pod-sandbox.md.");
  if (kind === "none") throw new NoSandbox("This deployment has none.", "Set sandbox.kind to give it one.");
  if (kind !== "auto") return kind;
  try {
    await tryOut(bubblewrap(options));
    return "bubblewrap";
  } catch (first) {
    await findEngine(options.env).catch((second) => {
      const [a, b] = [explain(first), explain(second)];
      throw new NoSandbox(`${a.detail}\n${b.detail}`, `Either will do.\n${a.remedy}\n${b.remedy}`);
    });
    return "docker";
  }
}

function explain(error: unknown): { detail: string; remedy: string } {
  if (error instanceof NoSandbox) return { detail: error.detail, remedy: error.remedy };
  return { detail: messageOf(error), remedy: "See docs/sandbox.md." };
}

export function createSandbox(given: SandboxOptions): Sandbox {
  const options = complete(given);
  const kinds = { bubblewrap: bubblewrap(options), docker: docker(options) };
  const chosen = lazily(() => choose(options));
  const either: Sandbox = {
    run: async (job) => kinds[job.image ? "docker" : await chosen(job.signal)].run(job),
  };
  return limited(either, options.settings.outputMb);
}

/** Tries the sandbox that commands would get, and each image of `docker_run`. */
export async function diagnoseSandbox(given: SandboxOptions): Promise<Finding[]> {
  const options = complete(given);
  const finding = (name: string, check: Promise<string>): Promise<Finding> =>
    check.then(
      (detail) => ({ name, ok: true, detail }),
      (error) => ({ name, ok: false, ...explain(error) }),
    );
  const images = options.settings.images.map((image) =>
    finding(
      `image ${image}`,
      options.settings.kind === "pod"
        ? Promise.reject(new NoSandbox("The pod sandbox has no docker_run.", "Remove sandbox.images."))
        : tryOut(docker(options), { image }).then(() => "starts"),
    ),
  );
  return Promise.all([finding("sandbox", describe(options)), ...images]);
}

async function describe(options: Required<SandboxOptions>): Promise<string> {
  const { kind, pod } = options.settings;
  if (kind === "none") return "none, by choice, so no command runs";
  if (kind === "pod") {
    await withTrialPod(options, (sandbox) => tryOut(sandbox, { workspace: MOUNT, only: undefined }));
    const network = pod.waiveNetworkCheck ? "the network check is waived" : "it cannot reach the runner";
    return `a pod of ${pod.image} in ${pod.namespace}; ${network}`;
  }
  if ((await choose(options)) === "bubblewrap") {
    await tryOut(bubblewrap(options));
    const counted = countsProcessesApart() && process.getuid?.() !== 0;
    return `bubblewrap${counted ? "" : "; processes are not limited under root or before Linux 5.14"}`;
  }
  await tryOut(docker(options));
  const { version, limitsMemory, limitsProcesses } = await findEngine(options.env);
  return [
    `Docker ${version} with ${options.settings.image}`,
    ...(limitsMemory ? [] : ["memory is limited only for each process"]),
    ...(limitsProcesses ? [] : ["this engine cannot limit processes"]),
  ].join("; ");
}
