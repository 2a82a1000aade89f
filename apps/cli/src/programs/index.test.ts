import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { afterAll, expect, test } from "vitest";
import { cacheFolder } from "./cache.ts";
import { findProgram } from "./index.ts";
import { sourceOf } from "./source.ts";

const root = mkdtempSync(join(tmpdir(), "programs-"));
afterAll(() => rmSync(root, { recursive: true }));

function folderWith(name: string, script: string, folder = mkdtempSync(join(root, "bin-"))): string {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return folder;
}

const server = (version: string) => folderWith("nats-server", `echo "nats-server: v${version}"`);
const cache = cacheFolder({ XDG_CACHE_HOME: root });
folderWith("nats-server", "", cache);
folderWith("rg", "", cache);

const find = (name: "nats-server" | "rg", PATH?: string) =>
  findProgram(name, { env: { PATH, XDG_CACHE_HOME: root }, notify: () => expect.fail("nothing is fetched") });

test.each([
  ["2.10.23", true],
  ["2.11.0-RC.1", true],
  ["3.0.0", true],
  ["2.10.22", false],
  ["2.10.3", false],
  ["2.9.25", false],
  ["unknown", false],
])("nats-server %s on the PATH is preferred to the cache: %s", async (version, preferred) => {
  const folder = server(version);
  expect(await find("nats-server", folder)).toBe(join(preferred ? folder : cache, "nats-server"));
});

test("an old or broken server does not hide a good one later on the PATH", async () => {
  const good = server("2.12.1");
  const path = [server("2.9.10"), folderWith("nats-server", "exit 1"), good].join(":");
  expect(await find("nats-server", path)).toBe(join(good, "nats-server"));
});

test("only absolute entries of the given PATH count", async () => {
  const folder = folderWith("rg", "");
  expect(await find("rg", folder)).toBe(join(folder, "rg"));
  expect(await find("rg", relative(process.cwd(), folder))).toBe(join(cache, "rg"));
  expect(await find("rg")).toBe(join(cache, "rg"));
});

test.each([
  [{ XDG_CACHE_HOME: "/cache", HOME: "/home/ann" }, "/cache/watchbill/"],
  [{ XDG_CACHE_HOME: "relative", HOME: "/home/ann" }, "/home/ann/.cache/watchbill/"],
  [{ HOME: "/home/ann" }, "/home/ann/.cache/watchbill/"],
])("the cache for %j", (env, start) => {
  expect(cacheFolder(env).slice(0, start.length)).toBe(start);
});

const ubuntu = { ID: "ubuntu", ID_LIKE: "debian", VERSION_ID: "24.04" };
test.each([
  ["nats-server", "linux-x64", { ID: "debian", VERSION_ID: "12" }, /Debian trixie package/],
  ["nats-server", "linux-x64", { ID: "debian", VERSION_ID: "13" }, /system's package/],
  ["nats-server", "linux-x64", { ID: "debian" }, /system's package/],
  ["nats-server", "linux-x64", { ID: "debian", VERSION_ID: "11" }, /linux-amd64\.tar\.gz$/],
  ["nats-server", "linux-arm64", ubuntu, /linux-arm64\.tar\.gz$/],
  ["nats-server", "darwin-arm64", {}, /darwin-arm64\.tar\.gz$/],
  ["nats-server", "win32-x64", {}, /^none$/],
  ["bwrap", "linux-x64", ubuntu, /system's package bubblewrap/],
  ["rg", "linux-x64", { ID: "debian", VERSION_ID: "12" }, /system's package ripgrep/],
  ["rg", "linux-x64", { ID: "fedora" }, /^none$/],
] as const)("the source of %s on %s %j", (name, target, os, description) => {
  const [platform, arch] = target.split("-");
  expect(sourceOf(name, { platform, arch, os })?.description ?? "none").toMatch(description);
});
