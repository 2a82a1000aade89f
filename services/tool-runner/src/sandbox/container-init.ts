import { fstatSync } from "node:fs";
import { join } from "node:path";
import { MOUNT } from "../workspace/paths.ts";
import type { Mount } from "./mounts.ts";
import type { Job } from "./sandbox.ts";

/**
 * A container's first process, for any POSIX shell. The kernel kills the others when it ends.
 * - It reports on standard error: `ready`, then `started`, then `ended` with the status and any leftovers.
 * - It reads its orders as one line of standard input, which keeps secrets from command lines and from the engine's records.
 * - It ends with the tether, which ends with standard input, and so with the runner. A command that kills the
 *   tether ends itself.
 */
const INIT = `
_nl='
'
echo ready >&2
IFS= read -r _orders || exit
exec 3<&0 </dev/null
(trap '' HUP INT TERM; read -r _ <&3) &
_tether=$!
exec 3<&-
(
  trap : HUP INT QUIT TERM
  (eval "$_orders"; echo started >&2; exec "$_shell" -c -- "$1" "\${_shell##*/}" 2>&1)
  _status=$?
  read -r _self _ </proc/self/stat
  _left=
  for _process in /proc/[0-9]*; do
    case \${_process#/proc/} in 1 | $_self | $_tether) ;; *) _left=leftovers ;; esac
  done
  echo "ended $_status $_left" >&2
  kill -KILL $_tether
) &
wait $_tether 2>/dev/null`;

/** Arguments for /bin/sh. Bash takes over if it can, since dash leaves a background job deaf to SIGINT. */
export function initArguments(script: string): string[] {
  return ["-c", 'exec "$(command -v bash || echo /bin/sh)" -c "$@"', "sh", INIT, "init", script];
}

export const quote = (text: string): string =>
  `'${text.replaceAll("'", "'\\''").replaceAll("\n", `'"$_nl"'`)}'`;
const insist = (test: string, otherwise: string): string =>
  `${test} || { printf '%s\\n' ${quote(otherwise)} >&2; exit 1; }`;

export function ordersFor(job: Job, mounts: Mount[], memoryMb: number): string {
  const variables = Object.entries({ ...job.variables, ...job.secrets });
  const steps = [
    ...mounts.flatMap(checksOf),
    insist(`cd ${quote(join(MOUNT, job.cwd))}`, "The engine must see the workspace at the runner's path."),
    job.image
      ? "_shell=$(command -v bash) || _shell=/bin/sh"
      : insist("_shell=$(command -v bash)", "The image has no bash."),
    `ulimit -c 0; ulimit -d ${memoryMb * 1024}; unset OLDPWD HOSTNAME`,
    ...variables.map(([name, value]) => `export ${name}=${quote(value)}`),
  ];
  return `${steps.join("; ")}\n`;
}

/** An engine mounts by path, and a path could have been swapped for a link. So what it did is checked from inside. */
function checksOf({ source, target, held }: Mount): string[] {
  if (!source) return [insist(`[ -z "$(ls -A ${quote(target)})" ]`, `The engine did not hide ${target}.`)];
  if (!held) return [];
  const { dev, ino } = fstatSync(held.fd, { bigint: true });
  const problem = `${target} is not proven to be the allowed path. A confined call needs an engine on this kernel, and stat in the image.`;
  return [insist(`[ "$(stat -c %d:%i ${quote(target)})" = ${dev}:${ino} ]`, problem)];
}
