import { basename, join } from "node:path";
import { isFolder } from "./source/files.ts";
import { list } from "./source/walk.ts";
import type { Loading, Space } from "./space.ts";

const HOOK_FILE = /\.(json|ya?ml)$/i;

/** A file of restrictions that nothing reads would leave its agents unrestricted, so it stops the space. */
export async function refuseMisplaced(
  space: Space,
  { path, agents, support, problems }: Loading,
): Promise<void> {
  const hooks = join(support, "hooks");
  const below = async (folder: string, pattern: RegExp): Promise<string[]> =>
    (await isFolder(folder)) ? ((await list(folder, pattern, problems)) ?? []) : [];
  const nested = await Promise.all((await below(hooks, /./)).map((folder) => below(folder, HOOK_FILE)));
  const strays = {
    [`Hooks are read from .json and .yaml files directly in ${hooks}.`]: [
      ...(await below(agents, /^hooks\.(json|ya?ml)$/i)),
      ...(await below(path, /^hooks\.(json|ya?ml)$/i)),
      ...(support === path ? [] : await below(join(path, "hooks"), HOOK_FILE)),
      ...(await below(hooks, /\.json[c5]$/i)),
      ...nested.flat(),
    ],
    [`A space's settings are read from ${join(path, "space.yaml")}.`]: [
      ...(await below(agents, /^spaces?\.ya?ml$/i)),
      ...(await below(path, /^(spaces\.ya?ml|space\.json)$/i)),
    ],
  };
  for (const [where, files] of Object.entries(strays)) {
    for (const file of files) {
      problems.push({
        file,
        line: 1,
        severity: "error",
        message: `This file would be ignored. ${where} Move or rename it.`,
      });
      space.obstacle = `${basename(file)} is misplaced. Correct that first.`;
    }
  }
}
