import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** Where models and commands see the workspace. */
export const MOUNT = "/workspace";

/** Whether the path is the folder or lies below it, going by their spelling alone. */
export function contains(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

/** The real path of something that may not exist yet. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (dirname(path) === path) throw error;
    return join(realPath(dirname(path)), basename(path));
  }
}
