import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { loadSpaces } from "../../services/registry/src/spaces/index.ts";
import { builtinTools } from "../../services/tool-runner/src/toolbox.ts";

// Its agents/ and skills/ make it a space as it stands.
const folder = fileURLToPath(new URL("../../../shared/public", import.meta.url));
const { agents, bundles, problems } = await loadSpaces(folder, { builtins: builtinTools });

test("the folder loads whole", () => {
  expect(problems.filter(({ severity }) => severity === "error")).toEqual([]);
  expect(agents).toHaveLength(readdirSync(join(folder, "agents")).length);
});

test.each(readdirSync(join(folder, "skills")))("%s is offered, with its text intact", (name) => {
  const path = `skills/${name}/SKILL.md`;
  const text = readFileSync(join(folder, path), "utf8");
  expect(bundles[0].files.find((file) => file.path === path).content.toString()).toBe(text);
  const start = /^description:[\s>]*(.{40})/m.exec(text)[1];
  for (const { tools } of agents.filter((agent) => agent.tools.length > 0))
    expect(tools.find((tool) => tool.name === "load_skill").description).toContain(`- ${name}: ${start}`);
});
