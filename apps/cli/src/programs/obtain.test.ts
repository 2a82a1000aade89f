import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { fetchPackage } from "./apt.ts";
import { obtain } from "./obtain.ts";
import { fetchRelease } from "./release.ts";
import type { Source } from "./source.ts";

const root = mkdtempSync(join(tmpdir(), "obtain-"));
afterAll(() => rmSync(root, { recursive: true }));
const newFolder = () => mkdtempSync(join(root, "folder-"));

async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function archiveOf(version: string): Buffer {
  const cwd = newFolder();
  writeFileSync(join(cwd, "nats-server"), `#!/bin/sh\necho "nats-server: v${version}"\n`, { mode: 0o755 });
  return execFileSync("tar", ["-czf", "-", "nats-server"], { cwd });
}

function release(url: string, archive: Buffer): Source {
  const sha256 = createHash("sha256").update(archive).digest("hex");
  return {
    description: url,
    fetch: (at, env) => fetchRelease({ url, sha256, file: "nats-server" }, at, env),
  };
}

const into = (folder: string, source?: Source, env = {}, notify = (_: string) => {}) =>
  obtain("nats-server", { source, target: join(folder, "nats-server"), env, notify });

const good = archiveOf("2.15.0");
const old = archiveOf("2.9.0");

test("fetches at the same time all succeed, through a redirect, and each says so first", async () => {
  const url = await serve((request, response) =>
    request.url === "/asset" ? response.end(good) : response.writeHead(302, { location: "/asset" }).end(),
  );
  const folder = newFolder();
  const lines: string[] = [];
  await Promise.all([1, 2, 3].map(() => into(folder, release(url, good), {}, (line) => lines.push(line))));
  expect(lines).toEqual(Array(3).fill(`Fetching nats-server, once, from ${url}`));
  expect(readdirSync(folder)).toEqual(["nats-server"]);
  expect(execFileSync(join(folder, "nats-server"), { encoding: "utf8" })).toContain("v2.15.0");
});

test.each<[string, RequestListener, Buffer, RegExp]>([
  ["other content", (_, response) => response.end(old), good, /has the SHA-256/],
  ["a missing asset", (_, response) => response.writeHead(404).end(), good, /HTTP 404/],
  ["a cut line", (_, response) => response.write("x", () => response.destroy()), good, /closed/],
  ["endless content", (_, response) => response.end(Buffer.alloc(65 << 20)), good, /more than/],
  ["an old version", (_, response) => response.end(old), old, /its version is 2\.9\.0/],
])("%s is refused and leaves nothing", async (_, listener, pinned, cause) => {
  const folder = newFolder();
  const fault = await into(folder, release(await serve(listener), pinned)).catch((error) => error);
  expect(fault).toMatchObject({ code: "UNAVAILABLE", message: expect.stringMatching(cause) });
  expect(fault.message).toContain("install nats-server 2.10.23 or newer");
  expect(readdirSync(folder)).toEqual([]);
});

test("what a killed fetch left is removed, and a running one is let be", async () => {
  const folder = newFolder();
  mkdirSync(join(folder, ".fetching-running"));
  mkdirSync(join(folder, ".fetching-killed"));
  utimesSync(join(folder, ".fetching-killed"), 0, 0);
  await into(folder, release(await serve((_, response) => response.end(good)), good));
  expect(readdirSync(folder)).toEqual([".fetching-running", "nats-server"]);
});

test("a cache that cannot be written, and a system with no source, each get their remedy", async () => {
  await expect(into("/dev/null/cache", release("unused", good))).rejects.toThrow("Set XDG_CACHE_HOME");
  await expect(into(newFolder())).rejects.toThrow("none to fetch for this system");
});

test.each([
  ["debian.list", (url: string) => `deb [trusted=yes] ${url} bookworm contrib main\n`],
  ["debian.sources", (url: string) => `Types: deb\nURIs: ${url}\nSuites: bookworm\nComponents: main\n`],
])("the mirror is found in %s, and refused when it is not signed", async (file, text) => {
  const asked: unknown[] = [];
  const url = await serve((request, response) => {
    asked.push(request.url);
    response.writeHead(request.url?.endsWith("/Release") ? 200 : 404).end("Suite: trixie\n");
  });
  const etc = newFolder();
  mkdirSync(join(etc, "sources.list.d"));
  writeFileSync(join(etc, "sources.list.d", file), text(url));
  writeFileSync(join(etc, "settings"), `Dir::Etc "${etc}";\nDir::State::Lists "${etc}";\n`);
  const wanted = { name: "nats-server", file: "server", from: { suite: "trixie", mirrors: ["bookworm"] } };
  const source: Source = { description: url, fetch: (scratch, env) => fetchPackage(wanted, scratch, env) };
  await expect(into(newFolder(), source, { APT_CONFIG: join(etc, "settings") })).rejects.toThrow(
    "not signed",
  );
  expect(asked).toContain("/dists/trixie/InRelease");
});
