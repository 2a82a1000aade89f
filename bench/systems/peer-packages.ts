import { execSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Sitting } from "./system.ts";

export function peerPath({ root }: Sitting, path: string): string {
  return join(root, "bench/peers", path);
}

export function peerVersion(sitting: Sitting, name: string): string {
  return JSON.parse(readFileSync(peerPath(sitting, `node_modules/${name}/package.json`), "utf8")).version;
}

export async function installPeers(sitting: Sitting): Promise<void> {
  const changedMs = (path: string): number =>
    statSync(peerPath(sitting, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changedMs("node_modules/.package-lock.json") >= changedMs("package-lock.json")) return;
  console.error("Installing the peers' packages…");
  execSync("npm ci --loglevel=error", { cwd: peerPath(sitting, ""), stdio: ["ignore", 2, 2] });
}
