import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { fixture, refused, success } from "./fixture.ts";

test.each([
  [{ pattern: "ERR\\w+" }, success(".env:1:ERRORS=1\nlogs/a.log:2:ERROR --x\n")],
  [{ pattern: "(?i)error", path: "/workspace/logs" }, success("logs/a.log:2:ERROR --x\n")],
  [{ pattern: "--x", path: "logs/a.log" }, success("logs/a.log:2:ERROR --x\n")],
  [{ pattern: "blob" }, success(expect.stringMatching(/^binary: binary file matches/))],
  [{ pattern: "absent" }, success("No matches.")],
  [{ pattern: "(" }, refused("unclosed group")],
  [{ pattern: "a", path: "fifo" }, refused("is a pipe")],
  [{ pattern: "a", path: "missing" }, refused("does not exist")],
])("searches for %j", async (input, output) => {
  const { call, workspace } = fixture({
    ".gitignore": "*.log\n",
    ".git/HEAD": "ERROR",
    ".env": "ERRORS=1",
    "logs/a.log": "ok\nERROR --x\n",
    binary: "\0blob",
  });
  execFileSync("mkfifo", [`${workspace}/fifo`]);
  expect(await call("grep", input)).toEqual(output);
});

test("gives both ends of many matches in many files", async () => {
  const files = Array.from({ length: 600 }, (_, i) => [`f${1000 + i}`, "hit\n".repeat(100)]);
  const { text } = await fixture(Object.fromEntries(files)).call("grep", { pattern: "hit" });
  expect(text).toMatch(/^f1000:1:hit\n.*bytes left out.*f1599:100:hit\n$/s);
  expect(text).not.toContain("/dev/fd");
});

test("keeps the order of files that are searched side by side", async () => {
  const filler = `${"x".repeat(99)}\n`.repeat(90_000);
  const { call } = fixture({ a: `${filler}hit\n`, b: `hit\n${filler}`, "c/d": "hit\n" });
  expect(await call("grep", { pattern: "hit" })).toEqual(success("a:90001:hit\nb:1:hit\nc/d:1:hit\n"));
});
