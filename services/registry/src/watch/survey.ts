import { readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { SPACE_FOLDERS } from "../spaces/layout.ts";

/** What is on disk, without its content. Paths are as the loader sees them, through any links. */
export interface Survey {
  /** Each file's stamp, which changes when the file does. */
  files: Map<string, string>;
  folders: Map<string, { real: string; identity: string }>;
  /** The real folders in which a change could matter. */
  places: Set<string>;
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** Inode numbers are used again at once, so the time of birth is part of it. */
export function identityOf(path: string): string {
  const found = statOf(path);
  return found ? `${found.dev} ${found.ino} ${found.birthtimeMs}` : "";
}

/** Looks only where definitions can be: in a space's folders and settings, at the top or one folder down. */
export function survey(root: string): Survey {
  const found: Survey = { files: new Map(), folders: new Map(), places: new Set() };

  function enter(folder: string, above: string[], inSpace: boolean): void {
    const real = realpathSync.native(folder);
    if (above.includes(real)) return;
    found.folders.set(folder, { real, identity: identityOf(folder) });
    found.places.add(real);
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const { name } = entry;
      const path = join(folder, name);
      const stats = name.startsWith(".") ? undefined : statOf(path);
      if (stats?.isDirectory()) {
        const wanted = inSpace || SPACE_FOLDERS.includes(name);
        if (wanted || above.length === 0) tolerate(() => enter(path, [...above, real], wanted));
      } else if (stats && (inSpace || /^(space|settings)\./i.test(name))) {
        found.files.set(path, `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`);
        if (entry.isSymbolicLink()) tolerate(() => found.places.add(dirname(realpathSync.native(path))));
      }
    }
  }

  tolerate(() => enter(root, [], false));
  return found;
}

function tolerate(look: () => void): void {
  try {
    look();
  } catch {
    // It went away just now, or cannot be read, which the loader reports.
  }
}

export function sameFiles(a: Survey, b: Survey): boolean {
  return a.files.size === b.files.size && [...a.files].every(([path, stamp]) => b.files.get(path) === stamp);
}
