import { Effect } from "@watchbill/protocol";
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { definitionOf } from "./definition.ts";

const define = (tool, trust = {}, resource = "api") =>
  definitionOf(
    resource,
    { name: "get_a", inputSchema: {}, ...tool },
    { effects: {}, trustHints: false, ...trust },
  );
const gate = (inputSchema) => z.fromJSONSchema(JSON.parse(define({ inputSchema }).inputSchema));

test.each([
  [{}, { readOnlyHint: true }, "IRREVERSIBLE"],
  [{ trustHints: true }, { readOnlyHint: true }, "READ"],
  [{ trustHints: true }, { idempotentHint: true }, "IDEMPOTENT"],
  [{ trustHints: true }, { destructiveHint: false }, "IRREVERSIBLE"],
  [{ trustHints: true, effects: { "*": "irreversible" } }, { readOnlyHint: true }, "IRREVERSIBLE"],
  [{ effects: { "get_*": "read", "*_a": "idempotent" } }, {}, "IDEMPOTENT"],
  [{ effects: { "*": "irreversible", get_a: "read" } }, {}, "READ"],
  [{ effects: { get: "read" } }, {}, "IRREVERSIBLE"],
])("%j with hints %j is %s", (trust, annotations, effect) => {
  expect(define({ annotations }, trust).effect).toBe(Effect[effect]);
});

test("names are safe and distinct", () => {
  const tools = ["a.b", "a_b", "a/b", "b__c", "é", `${"x".repeat(127)}1`, `${"x".repeat(127)}2`];
  const names = [...tools, define({ name: "a.b" }).name.slice("mcp__api__".length)].map(
    (name) => define({ name }).name,
  );
  names.push(define({ name: "c" }, {}, "api__b").name);
  expect(names[1]).toBe("mcp__api__a_b");
  expect(new Set(names).size).toBe(names.length);
  for (const name of names) expect(name).toMatch(/^[\w-]{1,64}$/);
});

test("what can be checked still is, beside what cannot", () => {
  const schema = gate({
    type: "object",
    $defs: { size: { type: "integer", minimum: 1 } },
    properties: {
      size: { $ref: "#/$defs/size" },
      loop: { anyOf: [{ $ref: "#/properties/loop" }] },
      name: { type: "string", pattern: "(?P<a>" },
    },
    required: ["size"],
    dependentRequired: {},
  });
  const inputs = [{ size: 1, loop: 1, name: "x" }, { size: 0 }, { size: 1, name: 1 }, {}];
  expect(inputs.map((input) => schema.safeParse(input).success)).toEqual([true, false, false, false]);
});

test("no schema makes the gate throw", () => {
  const odd = fc.oneof(
    fc.constantFrom("object", "array", "string", "#", "#/properties/a", "(", ["a"], 1),
    fc.jsonValue({ maxDepth: 1 }),
  );
  const words = "type $ref enum const required pattern default not if minimum minLength".split(" ");
  const { schema } = fc.letrec((tie) => {
    const child = fc.oneof({ maxDepth: 3 }, odd, tie("schema"));
    const list = fc.array(child, { maxLength: 2 });
    const keys = {
      properties: fc.record({ a: child }),
      items: child,
      additionalProperties: child,
      anyOf: list,
      allOf: list,
    };
    return {
      schema: fc.record(
        { ...Object.fromEntries(words.map((word) => [word, odd])), ...keys },
        { requiredKeys: [] },
      ),
    };
  });
  fc.assert(
    fc.property(schema, fc.jsonValue(), (given, a) => {
      expect(() => gate(given).safeParse({ a })).not.toThrow();
    }),
    { seed: 1, numRuns: 300 },
  );
});
