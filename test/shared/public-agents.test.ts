import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, expect, test } from "vitest";
import { renderSystemPrompt } from "../../packages/prompt/src/index.ts";
import { loadSpaces } from "../../services/registry/src/spaces/index.ts";
import { builtinTools } from "../../services/tool-runner/src/toolbox.ts";

const folder = fileURLToPath(new URL("../../../shared/public/agents", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "watchbill-public-"));
afterAll(() => rmSync(scratch, { recursive: true }));

const files = readdirSync(folder).map((file) => ({ file, text: readFileSync(join(folder, file), "utf8") }));
const hasHooks = ({ text }) => /^hooks:/m.test(text);

function load(file) {
  const space = mkdtempSync(join(scratch, "space-"));
  mkdirSync(join(space, "agent"));
  copyFileSync(join(folder, file), join(space, "agent", file));
  return loadSpaces(space, { builtins: builtinTools });
}

test.each(files)("$file keeps its tools and its text", async ({ file, text }) => {
  const { agents, problems } = await load(file);
  expect(problems.filter(({ severity }) => severity === "error")).toEqual([]);

  const [, frontMatter, body] = /^---\n(.*?)\n---\n(.*)$/s.exec(text);
  const all = builtinTools.map(({ name }) => name);
  const defaults = builtinTools.filter(({ optIn }) => !optIn).map(({ name }) => name);
  const listed = /^tools:(.*)$/m.exec(frontMatter)?.[1].toLowerCase().replace("shell", "bash").split(/[ ,]+/);
  const own = listed?.filter((name) => all.includes(name));
  expect(agents[0].tools.map(({ name }) => name)).toEqual(
    own?.length ? [...own, "read_output"] : (own ?? defaults),
  );
  expect(renderSystemPrompt(agents[0], { workspace: "/srv/shop" })).toContain(body.trim());
});

test.each(files.filter(hasHooks))("$file keeps its command hooks", async ({ file, text }) => {
  const [{ hooks }] = (await load(file)).agents;
  const commands = [...text.matchAll(/^ +command: "(.*)"$/gm)].map(([, command]) => command);
  expect(hooks.map(({ check }) => check.value.script)).toEqual(commands);
  expect(hooks.flatMap(({ tools }) => tools)).toEqual(["write", "edit", "bash"]);
});
