import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { Effect, RESULT_BYTES_MAX } from "@watchbill/protocol";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test, vi } from "vitest";
import { fixture, onPath, refused, success } from "../tools/fixture.ts";

function isRunning(marker: string): boolean {
  return readdirSync("/proc").some((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(marker);
    } catch {
      return false;
    }
  });
}

const daemon = (marker: string) =>
  `setsid bash -c 'trap "" TERM; touch ready; sleep 600; : ${marker}' &>/dev/null & until [ -e ready ]; do :; done`;

test.each([
  ["pwd; cat sub/a", success("/workspace\ntext")],
  ["echo 1; echo 2 >/dev/stderr; echo 3 >/dev/stdout; echo 4 >&2", success("1\n2\n3\n4\n")],
  ["echo no; exit 3", refused("Exit code 3.\nno\n")],
  ["if", refused("syntax error")],
  ["--version", refused("command not found")],
  ["cat", success("")],
  ["sleep 600 & echo done", success("done\n")],
  ["trap '' TERM; kill 0; echo done", success("done\n")],
  ["env | cut -d= -f1 | sort | xargs", success("HOME LANG PATH PWD SHLVL _\n")],
  ["grep -E '^Cap(Eff|Bnd)' /proc/self/status | cut -f2 | uniq", success("0000000000000000\n")],
  ["ls /proc/self/fd | xargs", success("0 1 2 3\n")],
  ["cat /proc/[0-9]*/comm 2>/dev/null | sort -u | grep -c node || :", success("0\n")],
  ["ls -A /tmp; echo a | awk '{print $1}' >/tmp/a; cat /tmp/a", success("a\n")],
  ["for p in /home /root /var /run /etc/shadow; do test ! -e $p || echo $p; done", success("")],
  [
    "for p in / /usr /etc /etc/passwd /proc/sys/kernel/hostname; do test ! -w $p || echo $p; done",
    success(""),
  ],
])("runs %s", async (command, output) => {
  expect(await fixture({ "sub/a": "text" }).call("bash", { command })).toEqual(output);
});

test.each([
  ["/workspace/sub", success("/workspace/sub\n")],
  ["sub/a", refused("not a folder")],
  ["missing", refused("does not exist")],
])("starts in %s", async (cwd, output) => {
  expect(await fixture({ "sub/a": "" }).call("bash", { command: "pwd", cwd })).toEqual(output);
});

test("a read cannot write", async () => {
  expect(await fixture().call("bash", { command: "touch a" }, { effect: Effect.READ })).toEqual(
    refused("Read-only"),
  );
});

test("covers a hidden path in a system folder", async () => {
  const { call } = fixture({}, { hidden: ["/usr/share"] });
  expect(await call("bash", { command: "ls -A /usr/share" })).toEqual(success(""));
});

test("cannot reach a server on the host", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const command = `echo >/dev/tcp/127.0.0.1/${(server.address() as AddressInfo).port}`;
  expect(await fixture().call("bash", { command })).toEqual(refused("Connection refused"));
});

test("gives the ends and size of a flood", async () => {
  const { text } = await fixture().call("bash", {
    command: "echo A; yes | head -c 200000000; echo Z; false",
  });
  expect(text).toMatch(/^Exit code 1.\nA\n.* of 200000004 bytes .*Z\n$/s);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(RESULT_BYTES_MAX);
});

test("a daemon does not outlive the call", async () => {
  const marker = randomUUID();
  expect(await fixture().call("bash", { command: daemon(marker) })).toEqual(success(""));
  expect(isRunning(marker)).toBe(false);
});

test("an abort resolves once every process is gone", async () => {
  const { call, bytes } = fixture();
  const [marker, stop] = [randomUUID(), new AbortController()];
  const output = call("bash", { command: `${daemon(marker)}; sleep 600` }, { signal: stop.signal });
  await vi.waitFor(() => bytes("ready"), 20_000);
  expect(isRunning(marker)).toBe(true);
  stop.abort();
  expect(await output).toEqual({
    text: expect.stringContaining("cancelled"),
    isError: true,
    interrupted: true,
  });
  expect(isRunning(marker)).toBe(false);
});

test("dies with a runner that is killed", async () => {
  const { workspace, bytes } = fixture();
  const marker = randomUUID();
  const permit = { tool: "bash", arguments: JSON.stringify({ command: `${daemon(marker)}; sleep 600` }) };
  const contents = `import { createToolbox } from "../toolbox.ts";
    createToolbox({ hidden: [], program: async () => ${JSON.stringify(await onPath("bwrap"))} })
      .run({ ...${JSON.stringify({ permit, workspace })}, signal: new AbortController().signal });`;
  const outfile = `${workspace}/../runner.cjs`;
  buildSync({
    stdin: { contents, resolveDir: import.meta.dirname },
    bundle: true,
    platform: "node",
    outfile,
  });
  const runner = spawn(process.execPath, [outfile], { stdio: "ignore" });
  onTestFinished(() => void runner.kill());
  await vi.waitFor(() => bytes("ready"), 20_000);
  expect(isRunning(marker)).toBe(true);
  runner.kill("SIGKILL");
  await vi.waitFor(() => expect(isRunning(marker)).toBe(false), 20_000);
});

test("a sandbox that fails to start gives its cause and a remedy", async () => {
  const script = `#!/bin/sh\nexec ${await onPath("bwrap")} --bind /nonexistent /x "$@"`;
  const { call, workspace } = fixture({ broken: script }, { program: async () => `${workspace}/broken` });
  chmodSync(`${workspace}/broken`, 0o755);
  const output = await call("bash", { command: "true" });
  expect(output).toEqual(refused("/nonexistent"));
  expect(output).toEqual(refused("needs user namespaces"));
});

test("a descriptor that bubblewrap inherits does not reach the command", async () => {
  const script = `#!/bin/bash\nexec ${await onPath("bwrap")} "$@" 200<"$0"`;
  const { call, workspace } = fixture({ leaky: script }, { program: async () => `${workspace}/leaky` });
  chmodSync(`${workspace}/leaky`, 0o755);
  const command = "test ! -e /proc/self/fd/200 && test ! -e /proc/1/fd/200";
  expect(await call("bash", { command })).toEqual(success(""));
});
