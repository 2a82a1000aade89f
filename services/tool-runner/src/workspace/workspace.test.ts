import { readdirSync, statSync, symlinkSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { fixture, refused, success } from "../tools/fixture.ts";
import { openFile } from "./hold.ts";
import { replaceFile } from "./replace.ts";
import { Workspace } from "./workspace.ts";

const everyTool = (path: string): [string, object][] => [
  ["read", { path: `${path}/file` }],
  ["write", { path: `${path}/new/file`, content: "x" }],
  ["edit", { path: `${path}/file`, oldText: "secret", newText: "x" }],
  ["listdir", { path }],
  ["glob", { pattern: `${path}/*` }],
  ["grep", { pattern: "secret", path }],
  ["diff", { file1: `${path}/file`, file2: `${path}/new/file` }],
  ["tree", { path }],
  ["find", { path }],
  ["chmod", { path: `${path}/file`, mode: "700" }],
  ["mkdir", { path: `${path}/made/deep` }],
  ["rm", { path: `${path}/new`, recursive: true }],
  ["git_status", { repo: path }],
  ["bash", { command: "true", cwd: path }],
];

function linked() {
  const made = fixture(
    { "a/file": "inside", "../work-other/file": "secret", "a/data/file": "secret", "a/key": "secret" },
    { hidden: ["..", "a/data", "a/data/file", "a/key", "later/key"] },
  );
  const links = {
    near: "a",
    mounted: "/workspace/a",
    out: "../work-other",
    dangling: "../none",
    loop: "loop",
    peek: "a/data",
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, `${made.workspace}/${name}`);
  return made;
}

test.each(["a", "./a/../a", "/workspace/a", "ROOT/a", "near", "mounted"])("reaches %s", async (folder) => {
  const { call, workspace } = linked();
  expect(await call("read", { path: `${folder.replace("ROOT", workspace)}/file` })).toEqual(
    success("inside"),
  );
});

test.each([
  ["../work-other", "leads out"],
  ["/workspace/../work-other", "leads out"],
  ["ROOT-other", "leads out"],
  ["out", "leads out"],
  ["dangling", "leads out"],
  ["loop", "loop of links"],
  ["a/data", "belongs to Watchbill"],
  ["peek", "belongs to Watchbill"],
  ["later/key", "belongs to Watchbill"],
])("every tool refuses %s", async (path, phrase) => {
  const { call, workspace } = linked();
  for (const [tool, input] of everyTool(path.replace("ROOT", workspace))) {
    expect(await call(tool, input), tool).toEqual(refused(phrase));
  }
});

test("walks pass over hidden paths and links", async () => {
  const { call } = linked();
  expect(await call("grep", { pattern: "secret" })).toEqual(success("No matches."));
  expect(await call("glob", { pattern: "*/**/*" })).toEqual(success("a/file\n"));
});

test("a command can neither read, change nor move what is hidden", async () => {
  const { call, bytes } = linked();
  const command = `exec 2>/dev/null; cat a/file a/key a/data/file; echo x >a/key; echo x >a/data/file
    echo x >later/key; mv a/data d; mv a/key k; mv a b; cat d/file k b/key later/key; echo ok >a/new; cat a/new`;
  expect(await call("bash", { command })).toEqual(success("insideok\n"));
  expect(`${bytes("a/key")} ${bytes("a/data/file")}`).toBe("secret secret");
});

test("a hidden folder is no workspace", async () => {
  expect(await fixture({}, { hidden: ["."] }).call("bash", { command: "ls" })).toEqual(
    refused("Choose another"),
  );
});

test("a path that became a link after it was located is refused", () => {
  const { workspace: root } = fixture({ "../other/file": "secret" });
  const workspace = new Workspace(root, []);
  const [file, fresh] = [workspace.locate("d/file"), workspace.locate("d/new/file")];
  symlinkSync("../other", `${root}/d`);
  expect(() => openFile(workspace, file)).toThrow("leads out");
  expect(() => replaceFile(workspace, file, Buffer.from("x"))).toThrow("leads out");
  expect(() => replaceFile(workspace, fresh, Buffer.from("x"))).toThrow("leads out");
});

test("tools stay inside while a command swaps a folder for a link", async () => {
  const { call, bytes, workspace } = fixture({
    "d/file": "inside",
    "../other/file": "secret",
    "../other/secret": "",
    "../other/new/kept": "",
  });
  const stop = new AbortController();
  const command =
    "ln -s ../other l; touch ready; while :; do mv -T d t; mv -T l d; mv -T d l; rm -rf d; mv -T t d; done";
  const swapping = call("bash", { command }, { signal: stop.signal });
  await vi.waitFor(() => bytes("ready"), 20_000);
  const texts = [];
  for (let round = 0; round < 150; round++) {
    for (const [tool, input] of everyTool("d").slice(0, -2)) texts.push((await call(tool, input)).text);
  }
  stop.abort();
  expect((await swapping).interrupted).toBe(true);
  expect(texts.filter((text) => text.includes("secret"))).toEqual([]);
  expect(readdirSync(`${workspace}/../other`).sort()).toEqual(["file", "new", "secret"]);
  expect(readdirSync(`${workspace}/../other/new`)).toEqual(["kept"]);
  expect(statSync(`${workspace}/../other/file`).mode & 0o100).toBe(0);
  expect(bytes("../other/file").toString()).toBe("secret");
});
