import { readFile } from "node:fs/promises";
import { parseEnv } from "node:util";
import { type DebianPackage, fetchPackage } from "./apt.ts";
import type { Environment, ProgramName } from "./program.ts";
import { fetchRelease } from "./release.ts";

const PACKAGES: Record<ProgramName, DebianPackage> = {
  "nats-server": { name: "nats-server", file: "usr/sbin/nats-server" },
  bwrap: { name: "bubblewrap", file: "usr/bin/bwrap" },
  rg: { name: "ripgrep", file: "usr/bin/rg" },
};

const NATS_RELEASE = "v2.15.0";
const NATS_SHA256: Record<string, string> = {
  "darwin-amd64": "5bd8b59ca5bf93fab3da2c5843cf564cd6e2e291e22ae3b861746e7ebe259b95",
  "darwin-arm64": "e1c4e22d70bd44abfa0bcb3c16f7cf0c66f648c2e728c58924e8a1ce88913cc8",
  "linux-amd64": "5d2c51caca950333aba84911df7d377f826f3a59ec36061c6539105084f65c92",
  "linux-arm64": "cdc208f5a3f42963a52b6ab06ef65626bb870315dc936e26ba571780c6351112",
};

export interface System {
  platform: string;
  arch: string;
  /** The fields of /etc/os-release. */
  os: Environment;
}

export interface Source {
  description: string;
  /** Leaves the program somewhere in `scratch` and returns its path. */
  fetch(scratch: string, env: Environment): Promise<string>;
}

export async function thisSystem(): Promise<System> {
  const os = parseEnv(await readFile("/etc/os-release", "utf8").catch(() => "")) as Environment;
  return { platform: process.platform, arch: process.arch, os };
}

function packaged(wanted: DebianPackage): Source {
  return {
    description: `the ${wanted.from ? `Debian ${wanted.from.suite}` : "system's"} package ${wanted.name}`,
    fetch: (scratch, env) => fetchPackage(wanted, scratch, env),
  };
}

function released({ platform, arch }: System): Source | undefined {
  const target = `${platform}-${arch === "x64" ? "amd64" : arch}`;
  const sha256 = NATS_SHA256[target];
  if (!sha256) return undefined;
  const asset = `nats-server-${NATS_RELEASE}-${target}`;
  const url = `https://github.com/nats-io/nats-server/releases/download/${NATS_RELEASE}/${asset}.tar.gz`;
  return {
    description: url,
    fetch: (scratch, env) => fetchRelease({ url, sha256, file: `${asset}/nats-server` }, scratch, env),
  };
}

/** Where this system can get the program, if anywhere. */
export function sourceOf(name: ProgramName, system: System): Source | undefined {
  const { ID, ID_LIKE, VERSION_ID } = system.os;
  const wanted = PACKAGES[name];
  if (name !== "nats-server")
    return /\b(debian|ubuntu)\b/.test(`${ID} ${ID_LIKE}`) ? packaged(wanted) : undefined;
  // Testing and unstable have no number. Before 12, the C library is too old for trixie's build.
  const debian = ID === "debian" ? Number(VERSION_ID ?? Infinity) : 0;
  if (debian > 12) return packaged(wanted);
  if (debian === 12)
    return packaged({ ...wanted, from: { suite: "trixie", mirrors: ["bookworm", "oldstable", "stable"] } });
  return released(system);
}
