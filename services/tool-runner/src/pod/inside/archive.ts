import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { MOUNT } from "../../workspace/paths.ts";
import { STATE } from "../layout.ts";
import type { Line } from "./line.ts";

const BASE = "git rev-parse --verify -q HEAD || git hash-object -t tree /dev/null";

/** A mount point itself cannot be removed. */
export function empty(folder: string): void {
  for (const name of readdirSync(folder)) rmSync(join(folder, name), { recursive: true });
}

async function* chunks(line: Line): AsyncGenerator<Buffer> {
  for (let { data } = await line.next(); data; { data } = await line.next())
    yield Buffer.from(data, "base64");
}

/** Asks the runner for an archive, and unpacks it. */
export async function receive(folder: string, line: Line): Promise<void> {
  line.send({ wants: "archive" });
  const tar = spawn("tar", ["-xf", "-", "-C", folder], { stdio: ["pipe", "ignore", "pipe"] });
  const [[exitCode], complaint] = await Promise.all([
    once(tar, "close"),
    text(tar.stderr),
    // If tar gives up, its own words say more.
    pipeline(chunks(line), tar.stdin).catch(() => {}),
  ]);
  line.signal.throwIfAborted();
  if (exitCode !== 0) throw new Error(`Files could not be copied into the pod: ${complaint.slice(0, 500)}`);
}

/** No call uses the workspace before this has ended once, so what an earlier try left can go. */
export async function fill(_: object, line: Line): Promise<string> {
  const filled = join(STATE, "filled");
  if (existsSync(filled)) return readFileSync(filled, "utf8");
  empty(MOUNT);
  await receive(MOUNT, line);
  const base = execSync(BASE, { cwd: MOUNT, encoding: "utf8" }).trim();
  writeFileSync(filled, base);
  return base;
}
