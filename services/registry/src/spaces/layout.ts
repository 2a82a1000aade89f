import { basename, join, resolve } from "node:path";
import { isFolder, listFolder } from "./source/files.ts";

/** Where one space keeps its files. */
export interface Layout {
  id: string;
  path: string;
  agents: string;
  /** The folder that holds skills/, tools/ and hooks/. */
  support: string;
}

/** The folders of a space that can hold definitions, in either layout. */
export const SPACE_FOLDERS = ["agent", "agents", "skills", "tools", "hooks"];

async function layoutOf(path: string): Promise<Layout | undefined> {
  const id = basename(resolve(path)).replace(/^\./, "");
  const [ours, claudes] = [join(path, "agent"), join(path, "agents")];
  if (await isFolder(ours)) return { id, path, agents: ours, support: ours };
  return (await isFolder(claudes)) ? { id, path, agents: claudes, support: path } : undefined;
}

export async function findSpaces(folder: string): Promise<Layout[]> {
  if (!(await isFolder(folder))) throw new Error("it is not a folder");
  const single = await layoutOf(folder);
  // A space that is itself named "agent" must not hide the ones beside it.
  if (single && !(await layoutOf(single.agents))) return [single];
  const layouts = await Promise.all((await listFolder(folder)).map(layoutOf));
  return layouts.filter((layout) => layout !== undefined);
}
