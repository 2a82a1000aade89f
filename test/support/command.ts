import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";

export const BIN = fileURLToPath(new URL("../../bin/watchbill.js", import.meta.url));

export function until(check, timeout = 30_000) {
  return vi.waitUntil(check, { timeout, interval: 20 });
}

/** Starts a program with none of this machine's keys or settings. It is killed when the test ends. */
export function launch(program, args, { cwd, env = {} }) {
  const child = spawn(program, args, { cwd, env: { PATH: process.env.PATH, HOME: cwd, ...env } });
  const running = { child, stdout: "", stderr: "", exited: once(child, "close").then(([code]) => code) };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      running[name] += text;
    });
  }
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await running.exited;
  });
  return running;
}

export function start(args, options) {
  return launch(process.execPath, [BIN, ...args], options);
}

export async function watchbill(args, options) {
  const running = start(args, options);
  const code = await running.exited;
  const { stdout, stderr } = running;
  return { code, stdout, stderr, json: args.includes("--json") && stdout ? JSON.parse(stdout) : undefined };
}

/** The ids of the processes that have this text in their command line. */
export function processesWith(text) {
  return readdirSync("/proc")
    .filter((pid) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").includes(text);
      } catch {
        return false;
      }
    })
    .map(Number);
}
