import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import type { Duplex, Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { messageOf } from "@watchbill/protocol";
import { Capture } from "../output/capture.ts";
import { MOUNT } from "../workspace/paths.ts";
import { countsProcessesApart, namespaceRemedy } from "./kernel.ts";
import { lazily } from "./lazily.ts";
import { type Mount, withMounts } from "./mounts.ts";
import { type Ending, type Job, MIB, NoSandbox, type Sandbox, type SandboxSettings } from "./sandbox.ts";
import { systemFiles } from "./system-files.ts";

const ISOLATION = [
  ["--unshare-all", "--unshare-user", "--hostname", "sandbox", "--cap-drop", "ALL"],
  ["--new-session", "--die-with-parent", "--as-pid-1"],
  ["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"],
].flat();

const ENVIRONMENT = {
  PATH: "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
  HOME: "/tmp",
  LANG: "C.UTF-8",
};

/**
 * The sandbox's first process. The kernel kills the others when it ends, and only then does bubblewrap exit.
 * - It reports the start on descriptor 4 and waits for an answer, which proves that the runner was still alive
 *   once bubblewrap had tied itself to it.
 * - It closes every other descriptor: bubblewrap passes on any that the runner itself inherited.
 * - Output goes through cat because Node's pipes are sockets, on which `> /dev/stderr` fails.
 * - Leftover processes would keep cat waiting. They are frozen first, so that none can fork while being killed.
 * - A limit fails to be set only where the runner has a lower one. It is on data, not on address space, of which
 *   node, java and go reserve far more than they use.
 */
const INIT = `
echo started >&4 && read -r _ <&4 || exit
for _fd in /proc/1/fd/*; do
  _fd=\${_fd##*/}
  ((_fd > 2)) && exec {_fd}>&-
done
ulimit -c 0 -d "$2"
[[ $3 ]] && ulimit -u "$3"
trap '' HUP INT TERM
exec 4> >(exec /bin/cat 4>&-)
trap - HUP INT TERM
/bin/bash -c -- "$1" bash >&4 2>&4 4>&-
status=$?
exec 4>&-
kill -STOP -1
for process in /proc/[0-9]*; do
  case \${process#/proc/} in 1 | $!) ;; *) kill -KILL \${process#/proc/} && _left=1 ;; esac
done
kill -CONT $!
wait $!
[[ $_left ]] && echo leftovers >&2
exit $status`;

const ARGUMENTS_FD = 5;
const INSTALL = "Install the package bubblewrap. It runs only on Linux.";

export function bubblewrap(options: {
  hidden: string[];
  program(): Promise<string>;
  settings: SandboxSettings;
}): Sandbox {
  const { hidden, settings } = options;
  const limits = [String(settings.memoryMb * 1024), countsProcessesApart() ? String(settings.processes) : ""];
  const find = lazily(async () => {
    try {
      const program = await options.program();
      const { stdout } = await promisify(execFile)(program, ["--help"], { env: {}, timeout: 10_000 });
      return { program, size: stdout.includes("--size") ? ["--size", String(settings.tmpMb * MIB)] : [] };
    } catch (error) {
      throw new NoSandbox(messageOf(error), INSTALL);
    }
  });
  return {
    async run(job) {
      const { program, size } = await find(job.signal);
      const { links, mounts: system } = systemFiles(hidden, job.network);
      const variables = Object.entries({ ...ENVIRONMENT, ...job.variables, ...job.secrets });
      return withMounts(job, hidden, (mounts) => {
        const fds = mounts.flatMap(({ held }) => held?.fd ?? []);
        const args = [
          ...ISOLATION,
          ...(job.network ? ["--share-net"] : []),
          ...["/tmp", "/dev/shm"].flatMap((path) => [...size, "--tmpfs", path]),
          ...links.flatMap(({ to, path }) => ["--symlink", to, path]),
          ...["--dir", MOUNT],
          ...[...system, ...mounts].flatMap((mount) => mountArguments(mount, fds)),
          ...["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", join(MOUNT, job.cwd)],
          ...["--info-fd", "3", "--args", String(ARGUMENTS_FD)],
          ...["--", "/bin/bash", "-c", INIT, "init", job.script, ...limits],
        ];
        const privately = variables.flatMap(([name, value]) => ["--setenv", name, value]);
        return supervise(program, args, job, { privately, fds });
      });
    },
  };
}

function mountArguments({ source, target, writable, held }: Mount, fds: number[]): string[] {
  if (!source) return ["--tmpfs", target, "--remount-ro", target];
  const bind = writable ? "--bind" : "--ro-bind";
  return held
    ? [`${bind}-fd`, String(ARGUMENTS_FD + 1 + fds.indexOf(held.fd)), target]
    : [bind, source, target];
}

async function supervise(
  program: string,
  args: string[],
  { signal, onOutput }: Job,
  { privately, fds }: { privately: string[]; fds: number[] },
): Promise<Ending> {
  const child = spawn(program, args, {
    env: {},
    stdio: ["ignore", "pipe", "pipe", "pipe", "pipe", "pipe", ...fds],
  });
  await once(child, "spawn").catch((error) => {
    throw new NoSandbox(messageOf(error), INSTALL);
  });
  (child.stdio.at(ARGUMENTS_FD) as Duplex).on("error", () => {}).end(`${privately.join("\0")}\0`);
  const complaint = new Capture();
  child.stdout?.on("data", onOutput);
  child.stderr?.on("data", (chunk) => complaint.add(chunk));
  const firstProcess = json(child.stdio[3] as Readable).then(
    (info) => (info as { "child-pid": number })["child-pid"],
    () => undefined,
  );

  let killed = false;
  // Killing bubblewrap itself would end the wait while the processes inside are still dying.
  const kill = (): void =>
    void firstProcess
      .then((pid) => {
        if (pid && child.exitCode === null && !child.signalCode) killed = process.kill(pid, "SIGKILL");
      })
      .catch(() => {}); // It has just ended by itself.
  if (signal.aborted) kill();
  signal.addEventListener("abort", kill);
  let started = false;
  const greeting = child.stdio[4] as Duplex;
  greeting
    .on("error", () => {})
    .on("data", () => {
      started = true;
      greeting.end("\n");
    });
  await once(child, "close");
  signal.removeEventListener("abort", kill);

  if (started)
    return killed
      ? {}
      : { exitCode: child.exitCode ?? undefined, leftovers: complaint.text.includes("leftovers") };
  signal.throwIfAborted();
  throw new NoSandbox(complaint.text.trim(), namespaceRemedy());
}
