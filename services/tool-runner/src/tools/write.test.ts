import { execFileSync } from "node:child_process";
import { chmodSync, openSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { fixture, refused, success } from "./fixture.ts";

test("makes parent folders and leaves nothing else", async () => {
  const { call, bytes, workspace } = fixture();
  expect(await call("write", { path: "a/b/c", content: "é" })).toEqual(success("Wrote 2 bytes to a/b/c."));
  expect(bytes("a/b/c").toString()).toBe("é");
  expect(readdirSync(`${workspace}/a/b`)).toEqual(["c"]);
});

test("replaces a link's target in one step and keeps its mode", async () => {
  const { call, bytes, workspace } = fixture({ script: "old" });
  chmodSync(`${workspace}/script`, 0o775);
  symlinkSync("script", `${workspace}/link`);
  const reader = openSync(`${workspace}/script`, "r");
  await call("write", { path: "link", content: "new" });
  expect([readFileSync(reader, "utf8"), bytes("script").toString()]).toEqual(["old", "new"]);
  expect(statSync(`${workspace}/script`).mode & 0o777).toBe(0o775);
});

test.each([
  [".", "is a folder"],
  ["new/", "not a folder"],
  ["fifo", "is a pipe"],
  ["a/b", "through a file"],
])("refuses %s", async (path, phrase) => {
  const { call, workspace } = fixture({ a: "" });
  execFileSync("mkfifo", [`${workspace}/fifo`]);
  expect(await call("write", { path, content: "x" })).toEqual(refused(phrase));
});
