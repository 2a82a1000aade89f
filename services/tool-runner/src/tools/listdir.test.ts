import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { fixture, refused, success } from "./fixture.ts";

test.each([
  [{}, success(".git/\na/\nloop (link)\nz\n")],
  [{ path: "/workspace/a" }, success("a/b/\n")],
  [{ path: ".", recursive: true }, success(".git/\na/\na/b/\na/b/c\nloop (link)\nz\n")],
  [{ path: "z" }, refused("not a folder")],
  [{ path: "missing" }, refused("does not exist")],
])("lists %j", async (input, output) => {
  const { call, workspace } = fixture({ z: "", "a/b/c": "", ".git/HEAD": "" });
  symlinkSync(".", `${workspace}/loop`);
  expect(await call("listdir", input)).toEqual(output);
});
