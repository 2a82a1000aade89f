import { execFileSync } from "node:child_process";
import { RESULT_BYTES_MAX } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { fixture, refused, success } from "./fixture.ts";

const numbered = (count: number) => Array.from({ length: count }, (_, i) => `línea ${i + 1}\n`).join("");

test.each([
  { content: "", range: {}, text: "" },
  { content: "\ufeffa\r\nb", range: {}, text: "\ufeffa\r\nb" },
  { content: "a\nb\nc", range: { start: 2 }, text: "b\nc" },
  { content: "a\nb\nc", range: { end: 2 }, text: "a\nb\n" },
  { content: "a\nb\nc", range: { start: 3, end: 9 }, text: "c" },
  { content: "a\n\nc", range: { start: 2, end: 2 }, text: "\n" },
])("reads $range of $content", async ({ content, range, text }) => {
  expect(await fixture({ a: content }).call("read", { path: "a", ...range })).toEqual(success(text));
});

test.each([
  [{ path: "missing" }, "does not exist"],
  [{ path: "a/b" }, "through a file"],
  [{ path: "." }, "is a folder"],
  [{ path: "fifo" }, "is a pipe"],
  [{ path: "binary" }, "is binary"],
  [{ path: "binary", start: 1 }, "is binary"],
  [{ path: "n".repeat(300) }, "name too long"],
  [{ path: "a", start: 3 }, "ends at line 2"],
  [{ path: "a", start: 2, end: 1 }, "end must not"],
])("refuses %j", async (input, phrase) => {
  const { call, workspace } = fixture({ a: "1\n2\n", binary: "a\0b" });
  execFileSync("mkfifo", [`${workspace}/fifo`]);
  expect(await call("read", input)).toEqual(refused(phrase));
});

test("shows both ends of a long file, and its hints lead through all the rest", async () => {
  const content = numbered(50_000);
  const { call } = fixture({ log: content });
  let { text } = await call("read", { path: "log" });
  expect(text).toContain("línea 50000\n");
  expect(text).toContain(`of ${Buffer.byteLength(content)} bytes`);
  let seen = text.slice(0, text.indexOf("\n["));
  for (let hint = /start=(\d+)/.exec(text); hint; hint = /start=(\d+)/.exec(text)) {
    ({ text } = await call("read", { path: "log", start: Number(hint[1]) }));
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(RESULT_BYTES_MAX);
    seen += text.replace(/\[.*$/, "");
  }
  expect(seen).toBe(content);
});

test("cuts an overlong line and says how to go on", async () => {
  const { text } = await fixture({ a: `${"x".repeat(99_000)}\nb` }).call("read", { path: "a", start: 1 });
  expect(text).toMatch(/^x+\n\[Line 1 is cut.*start=2/);
});
