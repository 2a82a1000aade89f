import { execFile } from "node:child_process";
import { delimiter } from "node:path";
import { promisify } from "node:util";
import { isAtLeast, NATS_VERSION_MIN } from "@watchbill/protocol";

export type ProgramName = "nats-server" | "bwrap" | "rg";
export type Environment = Record<string, string | undefined>;

const VERSION_TIMEOUT_MS = 10_000;
const TOOL_TIMEOUT_MS = 5 * 60_000;

const execute = promisify(execFile);

/** Throws, saying why, unless the file starts on this machine and is new enough. */
export async function checkProgram(name: ProgramName, path: string, env: Environment): Promise<void> {
  const { stdout } = await execute(path, ["--version"], { env, timeout: VERSION_TIMEOUT_MS });
  if (name !== "nats-server") return;
  const version = /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  if (!version || !isAtLeast(version, NATS_VERSION_MIN))
    throw new Error(`its version is ${version ?? "unknown"}, and ${NATS_VERSION_MIN} or newer is needed`);
}

/** Runs one of the system's own tools, however narrow the caller's PATH is. Returns what it printed. */
export async function runTool(
  tool: string,
  args: string[],
  { cwd, env }: { cwd: string; env: Environment },
): Promise<string> {
  const PATH = ["/usr/bin", "/bin", env.PATH].filter(Boolean).join(delimiter);
  try {
    return (await execute(tool, args, { cwd, env: { ...env, PATH }, timeout: TOOL_TIMEOUT_MS })).stdout;
  } catch (cause) {
    const { stderr, killed, message } = cause as Error & { stderr?: string; killed?: boolean };
    const said = stderr?.trim().split("\n").slice(-3).join(" ") || message;
    throw new Error(`${tool}: ${killed ? `no end after ${TOOL_TIMEOUT_MS / 1000} s` : said}`, { cause });
  }
}
