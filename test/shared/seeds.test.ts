import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, expect, test } from "vitest";
import { renderSystemPrompt } from "../../packages/prompt/src/index.ts";
import { loadSpaces } from "../../services/registry/src/spaces/index.ts";
import { builtinTools } from "../../services/tool-runner/src/toolbox.ts";

const folder = fileURLToPath(new URL("../../../shared/seeds", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "watchbill-examples-"));
afterAll(() => rmSync(scratch, { recursive: true }));

const guides = readdirSync(folder)
  .filter((file) => /^00[01]_/.test(file))
  .map((file) => readFileSync(join(folder, file), "utf8"))
  .join("\n");
const cut = (pattern) => [...guides.matchAll(pattern)].map(([text]) => text);

// An example runs on to the next one, so it also carries some of the guide's own prose.
const agents = cut(
  /^---\n(?:[^\n]+\n|\n(?=# ))+?---\n.*?(?=^---$|^Anthropic|^Agent Frontmatter|^Field Ref|(?![\s\S]))/gms,
);
const [tool] = cut(/^# reviewCode\n.*?(?=^Registering)/gms);
const [skill] = cut(/^# refactor-code\n.*?(?=^Using)/gms);
const [hooks] = cut(/^\{\n {2}"hooks".*?^\}/gms);
const providers = cut(/^provider: \w+\nmodel: .*\n(?:apiKey|baseUrl): .*\n/gm);
const templates = cut(/^Available Context.*?(?=^Example Agent)/gms);

async function load(files) {
  const space = mkdtempSync(join(scratch, "space-"));
  for (const [path, text] of Object.entries({ "config.md": "Work.", ...files })) {
    mkdirSync(dirname(join(space, "agent", path)), { recursive: true });
    writeFileSync(join(space, "agent", path), text);
  }
  const { agents, problems } = await loadSpaces(space, { builtins: builtinTools });
  expect(problems.filter(({ severity }) => severity === "error")).toEqual([]);
  return agents[0];
}

const facts = { workspace: "/srv/shop", user: { id: "u", email: "u@example.com" } };

test("every example is found", () => {
  expect([agents.length, providers.length, templates.length]).toEqual([cut(/^---$/gm).length / 2, 4, 1]);
});

test.each([...agents, ...templates])("agent %# loads and renders", async (text) => {
  const agent = await load({ "config.md": text, "tools/reviewCode.md": tool });
  expect(renderSystemPrompt(agent, facts)).not.toContain("{{");
  const names = agent.tools.map(({ name }) => name);
  expect(names.includes("spawn_agent")).toBe(/^canSpawn: true/m.test(text));
  const blocked = /^blockedTools:\n((?: {2}- .*\n)+)/m.exec(text)?.[1].match(/(?<=").+(?=")/g) ?? [];
  expect(agent.blockedTools).toEqual(blocked);
});

test("prefixed names find their agents", async () => {
  const config = agents.find((text) => text.includes("agent_debugger"));
  const agent = await load({
    "config.md": config,
    "d.md": "---\nid: debugger\n---",
    "t.md": "---\nid: tester\n---",
  });
  const { kind } = agent.tools.find(({ name }) => name === "invoke_agent");
  expect(Object.keys(kind.value.agents)).toEqual(["debugger", "tester"]);
});

test.each(providers)("provider %# loads", async (yaml) => {
  const { model } = await load({ "config.md": `---\n${yaml}---\n` });
  expect(yaml).toContain(`provider: ${model.provider}\nmodel: ${model.id}\n`);
  expect(yaml).toContain(model.baseUrl || `\${${model.apiKeyVariable}}`);
});

test("the tool, the skill and the hooks load", async () => {
  const agent = await load({ "tools/reviewCode.md": tool, "skills/s.md": skill, "hooks/h.json": hooks });
  const { name, kind, inputSchema } = agent.tools.at(-1);
  expect([name, kind.value.instructions]).toEqual(["reviewCode", tool.trim()]);
  expect(JSON.parse(inputSchema)).toMatchObject({
    properties: { focusAreas: { type: "array" } },
    required: ["filePath"],
  });
  expect(agent.hooks.map(({ check }) => check.case)).toEqual([
    "confirmCommands",
    "confirmUser",
    "validateOutput",
  ]);
  const template = skill.split("## Template")[1].trim().replace("{{filePath}}", "web/Cart.vue");
  expect(renderSystemPrompt(agent, { ...facts, request: "Refactor web/Cart.vue" })).toContain(template);
  expect(renderSystemPrompt(agent, { ...facts, request: "Explain web/Cart.vue" })).not.toContain("Skill:");
});
