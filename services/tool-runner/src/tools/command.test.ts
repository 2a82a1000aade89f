import { expect, test } from "vitest";
import { fixture, refused, success } from "./fixture.ts";

const parameters = [
  { name: "value", variable: "VALUE" },
  { name: "level", variable: "LEVEL", defaultValue: '"info"' },
  { name: "toString", variable: "OTHER" },
];

test.each([
  [{}, "|info|"],
  [{ value: "$(echo no); `x` '\"\n", level: "" }, "$(echo no); `x` '\"\n||"],
  [{ value: { a: [1, true] }, level: 3, undeclared: "x" }, '{"a":[1,true]}|3|'],
])("passes %j as data", async (input, text) => {
  const command = { script: 'set -u; printf "%s|%s|%s" "$VALUE" "$LEVEL" "$OTHER"', parameters };
  expect(await fixture().call("own", input, { command })).toEqual(success(text));
});

test.each([
  { input: [], phrase: "one JSON object" },
  { input: { value: "a\0b" }, phrase: "NUL" },
  { input: { value: "x".repeat(200_000) }, phrase: "in a file" },
])("refuses bad arguments with $phrase", async ({ input, phrase }) => {
  expect(await fixture().call("own", input, { command: { script: "true", parameters } })).toEqual(
    refused(phrase),
  );
});

test("a probe sees the effect, and cannot cause it", async () => {
  const { toolbox, invocation } = fixture();
  const call = (probe: string) =>
    invocation("own", { value: "x" }, { command: { script: "touch $VALUE", probe, parameters } });
  expect(await toolbox.probe(call(""))).toEqual(refused("has no probe"));
  expect(await toolbox.probe(call("touch $VALUE"))).toEqual(refused("Read-only file system"));
  expect(await toolbox.probe(call("test -e $VALUE"))).toEqual(refused("Exit code 1."));
  expect(await toolbox.run(call(""))).toEqual(success(""));
  expect(await toolbox.probe(call("test -e $VALUE"))).toEqual(success(""));
});

test("a timeout interrupts, and keeps the output so far", async () => {
  const command = { script: "echo begun; sleep 600", timeoutSeconds: 2 };
  expect(await fixture().call("own", {}, { command })).toEqual({
    text: expect.stringMatching(/timed out after 2 s.*\nbegun\n$/),
    isError: true,
    interrupted: true,
  });
});
