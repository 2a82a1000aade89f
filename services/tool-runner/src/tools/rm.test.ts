import { readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fixture, refused, success } from "./fixture.ts";

function planted() {
  const files = { "a/b/c": "", "a/.git/HEAD": "", "own/key": "", "own/note": "", "../other/file": "" };
  const made = fixture(files, { hidden: ["own/key"] });
  symlinkSync("../other", `${made.workspace}/out`);
  symlinkSync("../../other", `${made.workspace}/a/out`);
  return { ...made, all: () => readdirSync(`${made.workspace}/..`, { recursive: true }).sort() };
}

test("removes a folder and links, but not what links point to", async () => {
  const { call, all } = planted();
  expect(await call("rm", { path: "a/", recursive: true })).toEqual(success("Removed a/ and 5 more in it."));
  expect(await call("rm", { path: "/workspace/out" })).toEqual(success("Removed /workspace/out."));
  expect(all()).toEqual(["other", "other/file", "work", "work/own", "work/own/key", "work/own/note"]);
});

test.each([
  [{ path: "a", recursive: false }, "Set recursive"],
  [{ path: "." }, "workspace itself"],
  [{ path: "/workspace/" }, "workspace itself"],
  [{ path: "a/.." }, "workspace itself"],
  [{ path: ".." }, "leads out"],
  [{ path: "/" }, "leads out"],
  [{ path: "out/file" }, "leads out"],
  [{ path: "own" }, "holds files of Watchbill"],
  [{ path: "own/key" }, "belongs to Watchbill"],
  [{ path: "none" }, "does not exist"],
])("removes nothing for %j", async (input, phrase) => {
  const { call, all } = planted();
  const before = all();
  expect(await call("rm", { recursive: true, ...input })).toEqual(refused(phrase));
  expect(all()).toEqual(before);
});

test("a confined call changes neither what is outside its paths nor the folders above them", async () => {
  const { call } = planted();
  const confined = { confine: { paths: ["a/b"] } };
  expect(await call("rm", { path: "a", recursive: true }, confined)).toEqual(refused("holds more"));
  expect(await call("chmod", { path: "a", mode: "700" }, confined)).toEqual(refused("holds more"));
  expect(await call("rm", { path: "own/note" }, confined)).toEqual(refused("sandbox hook"));
  expect(await call("rm", { path: "a/b/c" }, confined)).toEqual(success("Removed a/b/c."));
});

test("its preview lists what would go, and has another basis once that changes", async () => {
  const { toolbox, invocation, workspace } = planted();
  const preview = () => toolbox.preview(invocation("rm", { path: "a", recursive: true }));
  const { text, basis } = await preview();
  expect(text).toBe("Removes a/\na/.git/\na/b/\na/b/c\na/out (link)\n");
  expect((await preview()).basis).toBe(basis);
  writeFileSync(`${workspace}/a/new`, "");
  expect((await preview()).basis).not.toBe(basis);
});
