import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSpaces } from "../services/registry/src/spaces/index.ts";
import { builtinTools } from "../services/tool-runner/src/index.ts";
import { SHIPPED } from "./support/shipped.ts";

const { agents, problems } = await loadSpaces(SHIPPED, { builtins: builtinTools });
const ids = agents.map(({ id }) => id);
const read = (path) => readFileSync(join(SHIPPED, path), "utf8");

test("the shipped spaces load with no problem, and no two agents share an id", () => {
  expect(problems).toEqual([]);
  expect(ids).toEqual([...new Set(ids)]);
});

test("the catalogue has an example for each agent but the demo's", () => {
  const examples = [...read("../docs/agents.md").matchAll(/`watchbill run ([\w-]+)/g)].map(([, id]) => id);
  expect(examples.sort()).toEqual(ids.filter((id) => !id.startsWith("demo-")).sort());
});

// A space sees only its own scripts, so each has a copy.
test.each(["notes", "calendar"])("%s saves files as tasks does", (space) => {
  expect(read(`${space}/agent/tools/Store.pm`)).toBe(read("tasks/agent/tools/Store.pm"));
});
