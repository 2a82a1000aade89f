import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { hold } from "./hold.ts";
import { refusal, reworded } from "./refusal.ts";
import type { Workspace } from "./workspace.ts";

export interface Entry {
  located: string;
  kind: "file" | "folder" | "link" | "special" | "unreadable";
}

interface Bounds {
  depthMax: number;
  signal: AbortSignal;
}

/** What a folder holds, in order of name. It enters no link and no .git, and leaves out what is hidden. */
export async function* walk(workspace: Workspace, folder: string, bounds: Bounds): AsyncGenerator<Entry> {
  yield* descend(workspace, await list(workspace, folder), bounds);
}

async function* descend(workspace: Workspace, entries: Entry[], bounds: Bounds): AsyncGenerator<Entry> {
  for (const entry of entries) {
    bounds.signal.throwIfAborted();
    if (entry.kind !== "folder" || bounds.depthMax <= 1 || entry.located.endsWith("/.git")) {
      yield entry;
      continue;
    }
    const inner = await list(workspace, entry.located).catch(() => undefined);
    yield inner ? entry : { ...entry, kind: "unreadable" };
    yield* descend(workspace, inner ?? [], { ...bounds, depthMax: bounds.depthMax - 1 });
  }
}

async function list(workspace: Workspace, located: string): Promise<Entry[]> {
  const name = workspace.nameOf(located);
  const folder = hold(workspace, located);
  try {
    if (!folder.stats.isDirectory()) throw refusal(name, "is not a folder. Use read to see a file.");
    const [real, above] = [join(folder.real, "/"), join(located, "/")];
    return (await readdir(folder.path, { withFileTypes: true }))
      .filter((entry) => !workspace.hides(real + entry.name))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map((entry) => ({ located: above + entry.name, kind: kindOf(entry) }));
  } catch (error) {
    throw reworded(error, name);
  } finally {
    folder.release();
  }
}

function kindOf(entry: Dirent): Entry["kind"] {
  if (entry.isFile()) return "file";
  if (entry.isDirectory()) return "folder";
  return entry.isSymbolicLink() ? "link" : "special";
}
