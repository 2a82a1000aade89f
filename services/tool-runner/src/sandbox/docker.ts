import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, realpathSync } from "node:fs";
import type { Env } from "@watchbill/platform";
import { messageOf } from "@watchbill/protocol";
import { MOUNT } from "../workspace/paths.ts";
import { initArguments, ordersFor } from "./container-init.ts";
import { askDocker, clientEnv, type Engine, findEngine, START_ENGINE } from "./engine.ts";
import { lazily } from "./lazily.ts";
import { type Mount, withMounts } from "./mounts.ts";
import { type Ending, type Job, NoSandbox, type Sandbox, type SandboxSettings } from "./sandbox.ts";

const ISOLATION = [
  ["--rm", "--interactive", "--pull=never", "--log-driver=none", "--no-healthcheck", "--label=watchbill"],
  ["--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--hostname=sandbox", "--init=false"],
  [`--workdir=${MOUNT}`, "--env=HOME=/tmp", "--env=LANG=C.UTF-8", "--entrypoint=/bin/sh"],
  // Named without a value, these are unset. The docker command would fill them from its configuration, passwords included.
  ["http", "https", "ftp", "all", "no"].flatMap((name) => [
    `--env=${name}_proxy`,
    `--env=${name.toUpperCase()}_PROXY`,
  ]),
].flat();

const CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt";
const GRACE_MS = 3000;
const REPORT_CHARACTERS_MAX = 4096;

export function docker({
  hidden,
  settings,
  env,
}: {
  hidden: string[];
  settings: SandboxSettings;
  env: Env;
}): Sandbox {
  const find = lazily(() => findEngine(env));
  return {
    async run(job) {
      const engine = await find(job.signal);
      const image = job.image ?? settings.image;
      return withMounts(job, hidden, (mounts) => {
        const args = [
          ...ISOLATION,
          ...limitArguments(engine, settings),
          `--user=${engine.rootless ? "0:0" : `${process.getuid?.() ?? 1000}:${process.getgid?.() ?? 1000}`}`,
          `--network=${job.network ? "host" : "none"}`,
          ...new Set([...mounts, ...(job.network ? certificates() : [])].map(mountArgument)),
          ...["--", image, ...initArguments(job.script)],
        ];
        return supervise(args, job, { env, image, orders: ordersFor(job, mounts, settings.memoryMb) });
      });
    },
  };
}

function limitArguments(engine: Engine, { memoryMb, processes, tmpMb }: SandboxSettings): string[] {
  return [
    ...[`--tmpfs=/tmp:exec,mode=1777,size=${tmpMb}m`, `--shm-size=${tmpMb}m`],
    ...(engine.limitsMemory ? [`--memory=${memoryMb}m`, `--memory-swap=${memoryMb}m`] : []),
    ...(engine.limitsProcesses ? [`--pids-limit=${processes}`] : []),
  ];
}

/** Small images trust no authority, so they are given the host's. */
function certificates(): Mount[] {
  const found = [CERTIFICATES, "/etc/pki/tls/cert.pem", "/etc/ssl/cert.pem"].find(existsSync);
  return found ? [{ source: realpathSync(found), target: CERTIFICATES }] : [];
}

function mountArgument({ source, target, writable }: Mount): string {
  const kind = source ? ["type=bind", `source=${source}`] : ["type=tmpfs"];
  const fields = [...kind, `target=${target}`, ...(writable ? [] : ["readonly"])];
  return `--mount=${fields.map((field) => `"${field.replaceAll('"', '""')}"`).join(",")}`;
}

async function supervise(
  args: string[],
  { signal, onOutput }: Job,
  { env, image, orders }: { env: Env; image: string; orders: string },
): Promise<Ending> {
  const name = `watchbill-${randomUUID()}`;
  // Detached, so that a signal to the runner's group leaves it to remove its container.
  const child = spawn("docker", ["run", `--name=${name}`, ...args], { env: clientEnv(env), detached: true });
  await once(child, "spawn").catch((error) => {
    throw new NoSandbox(messageOf(error), START_ENGINE);
  });
  child.stdin.on("error", () => {});
  child.stdout.on("data", onOutput);
  let [report, ordered] = ["", false];
  child.stderr.setEncoding("utf8").on("data", (text) => {
    if (report.length < REPORT_CHARACTERS_MAX) report += text;
    if (ordered || signal.aborted || !/^ready$/m.test(report)) return;
    ordered = true;
    child.stdin.write(orders);
  });

  const remove = (): Promise<unknown> => askDocker(env, ["rm", "--force", "--volumes", name]).catch(() => {});
  let force: NodeJS.Timeout | undefined;
  const kill = (): void => {
    child.stdin.end();
    force = setTimeout(() => remove().then(() => child.kill("SIGKILL")), GRACE_MS);
  };
  if (signal.aborted) kill();
  signal.addEventListener("abort", kill);
  await once(child, "close");
  signal.removeEventListener("abort", kill);
  clearTimeout(force);

  const [, status, leftovers] = /^ended (\d+) (leftovers)?$/m.exec(report) ?? [];
  if (ordered && !status) return remove().then(() => ({}));
  if (/^started$/m.test(report)) return { exitCode: Number(status), leftovers: leftovers !== undefined };
  signal.throwIfAborted();
  if (report.includes("No such image")) {
    throw new NoSandbox(
      `Docker does not have the image ${image}.`,
      `Run \`docker pull ${image}\` on the runner's machine.`,
    );
  }
  const said = report.replace(/^(ready|ended .*)\n/gm, "").trim();
  throw new NoSandbox(
    said,
    `Check that Docker is running, that it may mount the workspace, and the image ${image}.`,
  );
}
