import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Env } from "@watchbill/platform";
import { NoSandbox } from "./sandbox.ts";

const TIMEOUT_MS = 5000;
export const START_ENGINE =
  "Install and start Docker, and let Watchbill's user reach it: `docker info` must work.";

export interface Engine {
  version: string;
  /** Its root is the user who runs it. */
  rootless: boolean;
  limitsMemory: boolean;
  limitsProcesses: boolean;
}

/** What the docker command needs to find its engine. */
export function clientEnv(env: Env): Env {
  const needed = /^(DOCKER_\w+|PATH|HOME|XDG_RUNTIME_DIR)$/;
  return Object.fromEntries(Object.entries(env).filter(([name]) => needed.test(name)));
}

export async function askDocker(env: Env, args: string[]): Promise<string> {
  try {
    const options = { env: clientEnv(env), timeout: TIMEOUT_MS, killSignal: "SIGKILL" } as const;
    return (await promisify(execFile)("docker", args, options)).stdout;
  } catch (error) {
    const { code, killed, stderr } = error as { code?: unknown; killed?: boolean; stderr?: string };
    if (code === "ENOENT") throw new NoSandbox("There is no docker command on the PATH.", START_ENGINE);
    const said = killed ? `no answer in ${TIMEOUT_MS / 1000} s.` : (stderr?.trim() ?? String(code));
    throw new NoSandbox(`Docker: ${said}`, START_ENGINE);
  }
}

export async function findEngine(env: Env): Promise<Engine> {
  const info = JSON.parse(await askDocker(env, ["info", "--format", "{{json .}}"]));
  // Some releases of the command succeed without an engine.
  if (!info.ServerVersion)
    throw new NoSandbox(`Docker: ${info.ServerErrors ?? "no engine answered."}`, START_ENGINE);
  return {
    version: info.ServerVersion,
    rootless: String(info.SecurityOptions).includes("name=rootless"),
    limitsMemory: info.MemoryLimit,
    limitsProcesses: info.PidsLimit,
  };
}

export function hasEngine(env: Env): Promise<boolean> {
  return findEngine(env).then(
    () => true,
    () => false,
  );
}
