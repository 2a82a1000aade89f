import { randomUUID } from "node:crypto";
import {
  closeSync,
  existsSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  type Stats,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { holding, requireFile } from "./hold.ts";
import { reworded } from "./refusal.ts";
import type { Workspace } from "./workspace.ts";

/** Gives a file new content in one step, so that a reader sees all of the old or all of the new. */
export function replaceFile(workspace: Workspace, located: string, content: Buffer): void {
  const name = workspace.nameOf(located);
  if (existsSync(located)) holding(workspace, located, ({ stats }) => requireFile(stats, name));
  makeFolder(workspace, dirname(located));
  inFolderOf(workspace, located, (target) => {
    const old = lstatSync(target, { throwIfNoEntry: false });
    if (old) requireFile(old, name);
    const draft = join(dirname(target), `.${randomUUID()}.tmp`);
    const fd = openSync(draft, "wx", old ? 0o600 : 0o666);
    try {
      writeFileSync(fd, content);
      if (old) inherit(fd, old);
      fsyncSync(fd);
      renameSync(draft, target);
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    } finally {
      closeSync(fd);
    }
  });
}

/** One level at a time, because a recursive mkdir would follow a link that has just been swapped in. */
export function makeFolder(workspace: Workspace, located: string): void {
  if (located === workspace.root || existsSync(located)) return;
  makeFolder(workspace, dirname(located));
  inFolderOf(workspace, located, (target) => mkdirSync(target));
}

/** Acts on a name in a folder that is held, and so known to be inside the workspace. */
export function inFolderOf<T>(workspace: Workspace, located: string, act: (target: string) => T): T {
  const name = workspace.nameOf(located);
  return holding(workspace, dirname(located), (folder) => {
    workspace.check(join(folder.real, basename(located)), name);
    try {
      return act(join(folder.path, basename(located)));
    } catch (error) {
      throw reworded(error, name);
    }
  });
}

function inherit(fd: number, { uid, gid, mode }: Stats): void {
  try {
    fchownSync(fd, uid, gid);
  } catch {
    // Only root may give a file away.
  }
  // As with any write, new content does not get the old set-user and set-group bits.
  fchmodSync(fd, mode & 0o777);
}
