import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import type { Duplex, Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { Fault, messageOf } from "@watchbill/protocol";
import { Capture } from "../output/capture.ts";
import { MOUNT } from "../workspace/paths.ts";
import { bundleMounts, holdParts, systemMounts, workspaceMounts } from "./mounts.ts";
import type { Ending, Job, Sandbox } from "./sandbox.ts";

const ISOLATION = [
  ["--unshare-all", "--unshare-user", "--hostname", "sandbox", "--cap-drop", "ALL"],
  ["--new-session", "--die-with-parent", "--as-pid-1"],
  ["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"],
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
 */
const INIT = `
echo started >&4 && read -r <&4 || exit
for fd in /proc/1/fd/*; do
  fd=\${fd##*/}
  ((fd > 2)) && exec {fd}>&-
done
exec 4> >(trap '' HUP INT TERM; exec cat 4>&-)
bash -c -- "$1" bash >&4 2>&4 4>&-
status=$?
exec 4>&-
kill -STOP -1
for process in /proc/[0-9]*; do
  case \${process#/proc/} in 1 | $!) ;; *) kill -KILL \${process#/proc/} ;; esac
done
kill -CONT $!
wait $!
exit $status`;

const FIRST_PART_FD = 5;
/** Linux takes no longer argument or variable than 128 KiB. */
const VALUE_BYTES_MAX = 127 * 1024;

export function bubblewrap(options: { hidden: string[]; program: () => Promise<string> }): Sandbox {
  return {
    async run(job) {
      for (const value of [job.script, ...Object.values(job.variables)]) requirePassable(value);
      const program = await options.program().catch((error) => {
        throw unavailable(messageOf(error));
      });
      job.signal.throwIfAborted();
      const variables = Object.entries({ ...ENVIRONMENT, ...job.variables });
      const parts = holdParts(job, options.hidden);
      const args = [
        ...ISOLATION,
        ...systemMounts(options.hidden),
        ...workspaceMounts(
          job,
          options.hidden,
          parts?.map(({ real }, at) => ({ real, fd: FIRST_PART_FD + at })),
        ),
        ...bundleMounts(job),
        ...["--remount-ro", "/", "--chdir", join(MOUNT, job.cwd), "--info-fd", "3"],
        ...variables.flatMap(([name, value]) => ["--setenv", name, value]),
        ...["--", "/bin/bash", "-c", INIT, "init", job.script],
      ];
      return supervise(program, args, job, parts?.map(({ fd }) => fd) ?? []).finally(() => {
        for (const { release } of parts ?? []) release();
      });
    },
  };
}

async function supervise(
  program: string,
  args: string[],
  { signal, onOutput }: Job,
  fds: number[],
): Promise<Ending> {
  const child = spawn(program, args, { env: {}, stdio: ["ignore", "pipe", "pipe", "pipe", "pipe", ...fds] });
  await once(child, "spawn").catch((error) => {
    throw unavailable(`${messageOf(error)}. Check that bubblewrap is installed.`);
  });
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
    return {
      exitCode: killed ? undefined : (child.exitCode ?? undefined),
    };
  signal.throwIfAborted();
  throw unavailable(
    `${complaint.text.trim()}\nBubblewrap needs user namespaces: allow them for Watchbill's user, in the ` +
      "sysctl and AppArmor settings or the container's security profile. That user must also reach the workspace.",
  );
}

function requirePassable(value: string): void {
  if (!value.includes("\0") && Buffer.byteLength(value) <= VALUE_BYTES_MAX) return;
  throw new Fault(
    "INVALID_REQUEST",
    `A command or argument must have no NUL and at most ${VALUE_BYTES_MAX} bytes. Put such data in a file.`,
  );
}

function unavailable(cause: string): Fault {
  return new Fault(
    "UNAVAILABLE",
    `Nothing was run, because no sandbox could start. File tools still work. ${cause}`,
  );
}
