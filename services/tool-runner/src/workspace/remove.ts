import { lstatSync, readdirSync, rmdirSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { type Held, holding } from "./hold.ts";
import { refusal } from "./refusal.ts";
import type { Workspace } from "./workspace.ts";

/** Removes a file, a link or a whole folder, and yields each path that has gone. It follows no link. */
export async function* remove(
  workspace: Workspace,
  located: string,
  signal: AbortSignal,
): AsyncGenerator<string> {
  await setImmediate();
  signal.throwIfAborted();
  const inParent = <T>(act: (target: string) => T): T =>
    inPlace(workspace, join(located, ".."), ({ path }) => act(join(path, basename(located))));
  workspace.checkWhole(located, workspace.nameOf(located));
  const isFolder = inParent((target) => lstatSync(target).isDirectory());
  for (const name of isFolder ? inPlace(workspace, located, ({ path }) => readdirSync(path)) : [])
    yield* remove(workspace, join(located, name), signal);
  inParent(isFolder ? rmdirSync : unlinkSync);
  yield located;
}

/** A link that was swapped in must not redirect a removal, even to elsewhere in the workspace. */
function inPlace<T>(workspace: Workspace, folder: string, use: (held: Held) => T): T {
  return holding(workspace, folder, (held) => {
    if (held.real !== folder) throw refusal(workspace.nameOf(folder), "was moved meanwhile. List it again.");
    return use(held);
  });
}
