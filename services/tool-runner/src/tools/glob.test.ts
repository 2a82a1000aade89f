import { expect, test } from "vitest";
import { fixture, refused, success } from "./fixture.ts";

test.each([
  ["*.log", "a.log\n"],
  ["**/*.log", ".old/c.log\na.log\nlogs/b.log\n"],
  ["./logs/*.{log,txt}", "logs/b.log\nlogs/d.txt\n"],
  ["/workspace/*/d.txt", "logs/d.txt\n"],
  ["logs/b.log", "logs/b.log\n"],
  ["*.js", "No files match."],
])("finds %s", async (pattern, text) => {
  const { call } = fixture({ "a.log": "", "logs/b.log": "", ".old/c.log": "", "logs/d.txt": "" });
  expect(await call("glob", { pattern })).toEqual(success(text));
});

test("gives up on a pattern that backtracks without end", async () => {
  const { call } = fixture({ ["a".repeat(200)]: "" });
  expect(await call("glob", { pattern: `${"*a".repeat(20)}b` })).toEqual(refused("fewer wildcards"));
});
