import { truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { fixture, refused } from "./fixture.ts";

const swap = (oldText: string, newText: string) => ({ oldText, newText });

test.each([
  { why: "is literal", before: "a.* b", input: swap(".*", "$&$1"), after: "a$&$1 b" },
  { why: "deletes", before: "a b", input: swap(" b", ""), after: "a" },
  { why: "chains edits", before: "a", input: { edits: [swap("a", "bc"), swap("c", "d")] }, after: "bd" },
  {
    why: "matches and writes CRLF",
    before: "a\r\nb\r\n",
    input: swap("a\nb", "1\n2\r\n3"),
    after: "1\r\n2\r\n3\r\n",
  },
  { why: "adds a line with CRLF", before: "a\r\n", input: swap("a", "a\nb"), after: "a\r\nb\r\n" },
  {
    why: "is literal among mixed endings",
    before: "a\r\nb\nc",
    input: swap("b\nc", "1\n2"),
    after: "a\r\n1\n2",
  },
  {
    why: "keeps a BOM, CRLF and bytes that are not UTF-8",
    before: "\xef\xbb\xbfa\r\n\xe9\r\n",
    input: swap("a", "b"),
    after: "\xef\xbb\xbfb\r\n\xe9\r\n",
  },
])("$why", async ({ before, input, after }) => {
  const { call, bytes } = fixture({ f: Buffer.from(before, "latin1") });
  expect((await call("edit", { path: "f", ...input })).isError).toBe(false);
  expect(bytes("f").toString("latin1")).toBe(after);
});

test.each([
  [swap("z", "y"), "not in the file"],
  [swap("aa", "y"), "more than once"],
  [swap("", "y"), "oldText:"],
  [{ oldText: "b" }, "newText:"],
  [{ edits: [swap("b", "c"), swap("z", "y")] }, "edits[1].oldText"],
  [{ ...swap("b", "c"), edits: [swap("b", "c")] }, "either"],
])("changes nothing for %j", async (input, phrase) => {
  const { call, bytes } = fixture({ f: "aaa\r\nb" });
  expect(await call("edit", { path: "f", ...input })).toEqual(refused(phrase));
  expect(bytes("f").toString()).toBe("aaa\r\nb");
});

test("refuses a huge file", async () => {
  const { call, workspace } = fixture({ f: "a" });
  truncateSync(`${workspace}/f`, 2 ** 32);
  expect(await call("edit", { path: "f", ...swap("a", "b") })).toEqual(refused("Use sed"));
});

test("loses neither of two edits made at once", async () => {
  const { call, bytes } = fixture({ f: "a b" });
  await Promise.all([swap("a", "1"), swap("b", "2")].map((one) => call("edit", { path: "f", ...one })));
  expect(bytes("f").toString()).toBe("1 2");
});
