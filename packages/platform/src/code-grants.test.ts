import { expect, test } from "vitest";
import { grantsOf } from "./code-grants.ts";

const resources = {
  metrics: { spaces: ["*"], writers: [] },
  prod: { spaces: ["code", "ops", "dev"], writers: ["ops"] },
};

test.each([
  ["code", [], ["code"]],
  ["code", ["*"], ["code", "*"]],
  ["code+workspace", ["ops"], ["code", "ops"]],
  ["code+metrics", ["ops"], ["code", "ops"]],
  ["code+metrics:write", ["*"], []],
  ["code+metrics+prod", ["*"], ["code", "ops", "dev"]],
  ["code+prod:write", ["ops", "dev"], ["ops"]],
  ["code+prod:write", ["dev"], []],
  ["code+gone", ["*"], []],
])("%s, with code.spaces %j, is for %j", (name, spaces, allowed) => {
  expect(grantsOf({ resources, code: { spaces } }, name)).toEqual({ spaces: allowed, writers: allowed });
});

test("without the setting, nobody may use a tool in code", () => {
  expect(grantsOf({ resources }, "code")).toBeUndefined();
});
