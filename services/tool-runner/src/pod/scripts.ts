import { TURN, WATCH_MS } from "./layout.ts";

/**
 * The first process of a shell's container, which no signal from inside can kill or suspend. Outside a turn it
 * kills every other. It waits on a pipe of its own, as a `sleep` would be a process that a command could suspend.
 */
export const WARDEN = `
exec 3<> <(:) 2>/dev/null
while :; do
  until=0
  read -r until <${TURN}/until
  ((EPOCHSECONDS < until)) || kill -KILL -1
  read -rt ${WATCH_MS / 1000} -u 3
done`;

/**
 * Runs one command, alone in its container. It reports on standard error: `ready`, then `started`, then `ended`
 * with the status and any leftovers. Its orders are one line of standard input, which keeps them from the
 * cluster's audit log, and are sent only once no earlier process is left to read them.
 */
const COMMAND = `
_nl='
'
_clear() {
  kill -KILL -1
  (shopt -s dotglob; set -- /tmp/* /dev/shm/*; rm -rf -- "$@" || { chmod -R u+rwx -- "$@"; rm -rf -- "$@"; })
} &>/dev/null
_clear
echo ready >&2
IFS= read -r _orders || exit
exec </dev/null
trap : HUP INT QUIT TERM
(eval "$_orders"; echo started >&2; exec "$_shell" -c -- "$1" bash 2>&1)
_status=$?
for _process in /proc/[0-9]*; do
  case \${_process#/proc/} in 1 | $$) ;; *) [[ -e $_process/exe ]] && _left=leftovers ;; esac
done
_clear
echo "ended $_status $_left" >&2`;

/** Kubernetes sets variables of its own, even without service links. */
export const COMMAND_LINE = [
  ...["bash", "-c", 'exec env -i PATH="$PATH" HOME=/tmp LANG=C.UTF-8 bash -c "$0" init'],
  COMMAND,
];
