import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { loadSpaces } from "../services/registry/src/spaces/index.ts";
import { builtinTools } from "../services/tool-runner/src/index.ts";
import { watchbill } from "./support/command.ts";
import { scratch } from "./support/folders.ts";

const SHIPPED = fileURLToPath(new URL("../spaces", import.meta.url));

const { agents, problems } = await loadSpaces(SHIPPED, { builtins: builtinTools });
const ids = agents.map(({ id }) => id);
const read = (path) => readFileSync(join(SHIPPED, path), "utf8");

test("the shipped spaces load with no problem, and no two agents share an id", () => {
  expect(problems).toEqual([]);
  expect(ids).toEqual([...new Set(ids)]);
});

test("their scenarios pass", { timeout: 240_000 }, async () => {
  const { code, json } = await watchbill(["test", SHIPPED, "--json"], { cwd: scratch() });
  expect(json.scenarios.filter(({ status }) => status !== "passed")).toEqual([]);
  expect(code).toBe(0);
});

test("the commander and the coding agents plan, and end with final", () => {
  const bound = agents.filter(
    ({ planning, tools }) => planning && tools.some(({ name }) => name === "final"),
  );
  const coders = agents.filter(({ space }) => space === "code").map(({ id }) => id);
  expect(bound.map(({ id }) => id)).toEqual([...coders, "incident-commander"]);
});

test("the catalogue has an example for each agent but the demo's", () => {
  const examples = [...read("../docs/agents.md").matchAll(/`watchbill run ([\w-]+)/g)].map(([, id]) => id);
  expect(examples.sort()).toEqual(ids.filter((id) => !id.startsWith("demo-")).sort());
});

// A space sees only its own scripts, so each has a copy.
test.each(["notes", "calendar"])("%s saves files as tasks does", (space) => {
  expect(read(`${space}/agent/tools/Store.pm`)).toBe(read("tasks/agent/tools/Store.pm"));
});
