import { Effect } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { fixture, refused, success } from "./fixture.ts";

const like = (pattern: RegExp) => success(expect.stringMatching(pattern));

test.each([
  ["diff", { file1: "a", file2: "d/b.log" }, success("--- a\n+++ d/b.log\n@@ -1,2 +1,2 @@\n 1\n-2\n+3\n")],
  ["diff", { file1: "a", file2: "a" }, success("The files are the same.")],
  ["diff", { file1: "a", file2: "d/e/c.log" }, like(/not both text/)],
  ["tree", {}, success("a\nd/\n  b.log\n  e/\n    c.log\n")],
  ["tree", { path: "d", depth: 1 }, success("b.log\ne/\n")],
  ["find", { name: "*.log" }, success("d/b.log\nd/e/c.log\n")],
  ["find", { type: "directory" }, success("d/\nd/e/\n")],
  ["find", { path: "d", name: "e", type: "f" }, success("Nothing matches.")],
  ["mkdir", { path: "x/y" }, like(/is there/)],
  ["mkdir", { path: "d" }, like(/is there/)],
  ["mkdir", { path: "a" }, refused("already a file")],
  ["chmod", { path: "a", mode: "0750" }, like(/is 750/)],
  ["chmod", { path: "a", mode: "a=r,+wx,o-x" }, like(/is 754/)],
  ["chmod", { path: "a", mode: "4755" }, refused("such as 644")],
  ["env", {}, like(/HOME=\/tmp\n.*Programs:\n.*\bbash /s)],
  ["ps", {}, like(/^PID PPID STATE COMMAND\n1 0 (?!.*node)/s)],
])("%s %j", async (tool, input, output) => {
  const { call } = fixture({ a: "1\n2\n", "d/b.log": "1\n3\n", "d/e/c.log": "\0" });
  const effect = ["mkdir", "chmod"].includes(tool) ? Effect.WORKSPACE : Effect.READ;
  expect(await call(tool, input, { effect })).toEqual(output);
});

test.each([
  ["bash", { command: "cat a", cwd: "sub" }, success("one\n")],
  ["bash", { command: "pwd", cwd: "sub/a" }, refused("not a folder")],
  ["bash", { command: "touch c" }, refused("Read-only")],
  ["write", { path: "c", content: "" }, refused("may only read")],
])("as a read, %s %j", async (tool, input, output) => {
  expect(await fixture({ "sub/a": "one\n" }).call(tool, input, { effect: Effect.READ })).toEqual(output);
});

test("file tools and commands see each other's changes", async () => {
  const { call } = fixture();
  await call("mkdir", { path: "a/b" });
  await call("bash", { command: "echo 'echo hello' >a/b/c" });
  await call("chmod", { path: "a/b/c", mode: "755" });
  expect(await call("bash", { command: "a/b/c" })).toEqual(success("hello\n"));
});
