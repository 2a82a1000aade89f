import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Fault, required } from "@watchbill/protocol";

export interface NatsProcess {
  port: number;
  pid: number;
  exited: Promise<unknown>;
  /** Has it read its configuration and certificate again. */
  reload(): void;
  stop(): Promise<void>;
}

/**
 * The shell becomes the server, after leaving a watcher that reads a pipe from us. However we end, SIGKILL
 * included, the pipe closes and the watcher stops the server. The server inherits the folder's lock as fd 3.
 */
const TETHER =
  'exec 4<&0; (read _ <&4; kill -CONT $$; kill $$) >/dev/null 2>&1 3>&- & exec "$@" 4<&- </dev/null';
const LOG_LINES_KEPT = 5;

export async function spawnNats(command: string[], lockFd?: number): Promise<NatsProcess> {
  // In a group of its own, so that Ctrl-C lets the services stop before the server does.
  const child = spawn("/bin/sh", ["-c", TETHER, "sh", ...command], {
    stdio: ["pipe", "ignore", "pipe", lockFd ?? "ignore"],
    detached: true,
    env: {},
  });
  const exited = once(child, "close");
  const log: string[] = [];
  const port = await new Promise<number>((resolve, reject) => {
    let listening = 0;
    createInterface(required(child.stderr ?? undefined, "stderr")).on("line", (line) => {
      if (log.push(line) > LOG_LINES_KEPT) log.shift();
      listening ||= Number(/Listening for client connections on .*:(\d+)/.exec(line)?.[1] ?? 0);
      if (line.includes("Server is ready")) resolve(listening);
    });
    exited.then(() => {
      const remedy = log.some((line) => line.includes("already in use")) ? " Choose another --port." : "";
      reject(new Fault("UNAVAILABLE", `nats-server did not start.${remedy}\n${log.join("\n")}`));
    }, reject);
  });
  return {
    port,
    pid: required(child.pid, "pid"),
    exited,
    reload: () => void child.kill("SIGHUP"),
    async stop() {
      child.stdin?.destroy();
      await exited;
    },
  };
}
