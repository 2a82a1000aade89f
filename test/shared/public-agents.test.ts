import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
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
  mkdirSync(join(scratch, file, "agent"), { recursive: true });
  symlinkSync(join(folder, file), join(scratch, file, "agent", file));
  return loadSpaces(join(scratch, file), { builtins: builtinTools });
}

test.each(files.filter((one) => !hasHooks(one)))(
  "$file keeps its tools and its text",
  async ({ file, text }) => {
    const { agents, problems } = await load(file);
    expect(problems.filter(({ severity }) => severity === "error")).toEqual([]);

    const [, frontMatter, body] = /^---\n(.*?)\n---\n(.*)$/s.exec(text);
    const all = builtinTools.map(({ name }) => name);
    const listed = /^tools:(.*)$/m
      .exec(frontMatter)?.[1]
      .toLowerCase()
      .replace("shell", "bash")
      .split(/[ ,]+/);
    expect(agents[0].tools.map(({ name }) => name)).toEqual(
      listed?.filter((name) => all.includes(name)) ?? all,
    );
    expect(renderSystemPrompt(agents[0], { workspace: "/srv/shop" })).toContain(body.trim());
  },
);

test.each(files.filter(hasHooks))("$file does not load without its command hooks", async ({ file }) => {
  expect(await load(file)).toMatchObject({
    agents: [],
    problems: [{ severity: "error", message: expect.stringContaining("hooks") }],
  });
});
