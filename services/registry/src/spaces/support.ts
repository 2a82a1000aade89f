import { basename, join } from "node:path";
import { bothLimits, NO_LIMITS } from "./agents/limits.ts";
import { Bundler } from "./bundle.ts";
import { readHookFile } from "./hooks/hooks.ts";
import { readFolderSkill, readTriggerSkill } from "./skills/skill.ts";
import { parseFields } from "./source/fields.ts";
import { isFolder, listFolder, readText } from "./source/files.ts";
import { splitMarkdown } from "./source/front-matter.ts";
import { attempt } from "./source/problem.ts";
import { eachMarkdown, list } from "./source/walk.ts";
import type { Loading, Space } from "./space.ts";
import { readCustomTool } from "./tools/custom-tool.ts";

async function loadTools(
  space: Space,
  { support, root, problems }: Loading,
  bundler: Bundler,
): Promise<void> {
  const folder = join(support, "tools");
  await eachMarkdown(folder, { problems, root }, (document) => {
    const tool = readCustomTool(document, space.available);
    space.tools.set(document.fileName, tool);
    space.available.push(tool);
  });
  for (const script of (await list(folder, /^(?!.*\.md$)/i, problems)) ?? [])
    await attempt(script, problems, () => bundler.add(script));
}

async function loadHooks(
  space: Space,
  { support, root, problems }: Loading,
  bundler: Bundler,
): Promise<void> {
  const entries = await list(join(support, "hooks"), /./, problems);
  if (!entries) space.obstacle = "its hooks cannot be read. Correct that first.";
  for (const entry of entries ?? []) {
    const isRead = await attempt(entry, problems, async (report) => {
      if (/\.(json|ya?ml)$/i.test(entry)) {
        const hooks = readHookFile(parseFields(await readText(entry, root), 1, report), space.available);
        space.limits = bothLimits(space.limits, { ...NO_LIMITS, hooks });
      } else await bundler.add(entry);
      return true;
    });
    if (!isRead) space.obstacle = `hooks/${basename(entry)} is invalid. Correct that first.`;
  }
}

async function loadSkills(
  { skills }: Space,
  { support, root, problems }: Loading,
  bundler: Bundler,
): Promise<void> {
  const folder = join(support, "skills");
  await eachMarkdown(
    folder,
    { problems, root },
    (document) => skills.triggered.push(readTriggerSkill(document)),
    splitMarkdown,
  );
  for (const entry of (await list(folder, /^(?!.*\.md$)/i, problems)) ?? []) {
    const file = join(entry, "SKILL.md");
    await attempt(file, problems, async (report) => {
      if (!(await isFolder(entry))) return;
      // Before anything is read, since this refuses links that lead out.
      await bundler.add(entry);
      if (!(await listFolder(entry)).includes(file))
        return report("warning", 1, "This file is missing, so its folder is not offered as a skill. Add it.");
      const skill = readFolderSkill(
        basename(entry),
        splitMarkdown("SKILL.md", await readText(file, root), report),
      );
      if (skill) skills.folders.push(skill);
    });
  }
}

/** Reads a space's tools, hooks and skills, and bundles the files that they need in the sandbox. */
export async function loadSupport(space: Space, loading: Loading): Promise<void> {
  const bundler = new Bundler(loading.root, loading.support);
  for (const load of [loadTools, loadHooks, loadSkills]) await load(space, loading, bundler);
  space.bundle = bundler.finish();
}
