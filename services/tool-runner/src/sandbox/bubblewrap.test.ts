import { chmodSync, copyFileSync } from "node:fs";
import { Effect, RESULT_BYTES_MAX } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { fixture, onPath, refused, success } from "../tools/fixture.ts";
import { behavesAsSandbox, trial } from "./behaviours.ts";
import { hasEngine } from "./index.ts";
import { namespaceRemedy } from "./kernel.ts";

behavesAsSandbox({ kind: "bubblewrap" });

test.each([
  ["/workspace/sub", success("/workspace/sub\n")],
  ["sub/a", refused("not a folder")],
  ["missing", refused("does not exist")],
])("starts in %s", async (cwd, output) => {
  expect(await fixture({ "sub/a": "" }).call("bash", { command: "pwd", cwd })).toEqual(output);
});

test("node and git work within the default limits", async () => {
  const { run, workspace } = trial({});
  copyFileSync(process.execPath, `${workspace}/node`);
  const script =
    "git init -q -b main /tmp/r && ./node -p 'new WebAssembly.Memory({ initial: 1 }).buffer.byteLength'";
  expect(await run(script)).toMatchObject({ text: "65536\n", exitCode: 0 });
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

test("gives the ends and size of a flood", async () => {
  const { text } = await fixture().call("bash", {
    command: "echo A; yes | head -c 200000000; echo Z; false",
  });
  expect(text).toMatch(/^Exit code 1.\nA\n.* of 200000004 bytes .*Z\n$/s);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(RESULT_BYTES_MAX);
});

test("without either sandbox, gives both remedies, and tries again", async () => {
  const { workspace } = fixture({
    broken: `#!/bin/sh\nexec ${await onPath("bwrap")} --bind /nonexistent /x "$@"`,
  });
  chmodSync(`${workspace}/broken`, 0o755);
  const env = { PATH: workspace };
  const programs = [`${workspace}/broken`];
  const { run } = trial({}, { env, program: async () => programs.pop() ?? onPath("bwrap") });
  await expect(run(":")).rejects.toThrow(
    /nonexistent.*no docker command.*needs user namespaces.*start Docker/s,
  );
  expect(await run(":")).toMatchObject({ exitCode: 0 });
  expect(await hasEngine(env)).toBe(false);
});

test.each([
  ["sys/user/max_user_namespaces", "0\n", "sysctl user.max_user_namespaces"],
  ["sys/kernel/unprivileged_userns_clone", "0\n", "for root only"],
  ["sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", "AppArmor"],
  ["self/status", "Name:\tnode\nSeccomp:\t2\n", "seccomp"],
])("the remedy for %s", (file, text, phrase) => {
  expect(namespaceRemedy((asked) => (asked === file ? text : ""))).toContain(phrase);
  expect(namespaceRemedy(() => "")).not.toContain(phrase);
});

test("a descriptor that bubblewrap inherits does not reach the command", async () => {
  const script = `#!/bin/bash\nexec ${await onPath("bwrap")} "$@" 200<"$0"`;
  const { call, workspace } = fixture({ leaky: script }, { program: async () => `${workspace}/leaky` });
  chmodSync(`${workspace}/leaky`, 0o755);
  const command = "test ! -e /proc/self/fd/200 && test ! -e /proc/1/fd/200";
  expect(await call("bash", { command })).toEqual(success(""));
});
