import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { editorSchemas } from "./schemas.ts";

const stored = (name) =>
  JSON.parse(readFileSync(new URL(`../../../../schemas/${name}`, import.meta.url), "utf8"));

test.each(editorSchemas())("%s is current, or else run node scripts/schemas.js", (name, schema) => {
  expect(stored(name)).toEqual(schema);
});

test.each([
  ["agent", "name: a\ntools: Read, Bash\nmodel: sonnet\ncolor: red\nmaxTurns: 3", true],
  ["agent", "tools: [read, {id: bash, restricted: true}]\nbudget: {maxCostUsd: 2}\nmode: auto", true],
  ["agent", "hooks: {PreToolUse: [{matcher: Bash, hooks: [{type: command, command: exit 1}]}]}", true],
  ["agent", "mode: careful", false],
  ["agent", "tools: [{id: bash, restrcted: true}]", false],
  ["tool", "command: ls\ntimeout: 5\nparameters: [{name: n, type: integer, default: 1}]", true],
  ["tool", "effect: harmless", false],
  ["skill", "name: a\ntrigger: a|b", true],
  ["skill", "triggers: {a: b}", false],
  [
    "hooks",
    "hooks: [{type: pre_tool, tools: [bash], command: x}, {check: rateLimit, max: 5, per: 1m}]",
    true,
  ],
  ["hooks", "hooks: [{check: sandbox, paths: [src]}, {check: validateOutput, schema: {type: array}}]", true],
  ["hooks", "hooks: [{check: rateLimit}]", false],
  ["space", "name: Ops\nmode: approve\nblockedTools: [rm]", true],
  ["space", "maxIterations: 0", false],
])("the %s schema takes %j: %s", (name, yaml, valid) => {
  const ajv = new Ajv({ allowUnionTypes: true, validateFormats: false });
  expect(ajv.validate(stored(`${name}.schema.json`), parse(yaml))).toBe(valid);
});
