import { existsSync, mkdirSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { type Held, hold } from "../workspace/hold.ts";
import { contains, MOUNT } from "../workspace/paths.ts";
import { Workspace } from "../workspace/workspace.ts";
import type { Job } from "./sandbox.ts";

export interface Mount {
  /** Absent for an empty folder. */
  source?: string;
  target: string;
  writable?: boolean;
  /** What the source was when it was checked. */
  held?: Held;
}

/** Gives the job's own files, in the order to mount them, and holds on to them meanwhile. */
export async function withMounts<T>(
  job: Job,
  hidden: string[],
  use: (mounts: Mount[]) => Promise<T>,
): Promise<T> {
  const parts = holdParts(job, hidden);
  try {
    return await use([...workspaceMounts(job, hidden, parts), ...bundleMounts(job)]);
  } finally {
    for (const { release } of parts ?? []) release();
  }
}

/** Covers what is hidden inside a folder that appears at `target`. */
export function masks(hidden: string[], folder: string, target: string): Mount[] {
  return outermost(hidden, folder)
    .filter(existsSync)
    .map((real) => ({
      source: statSync(real).isDirectory() ? undefined : "/dev/null",
      target: join(target, relative(folder, real)),
    }));
}

function bundleMounts({ bundle }: Job): Mount[] {
  if (!bundle) return [];
  const present = ["skills", "tools", "hooks"].filter((name) => existsSync(join(bundle, name)));
  return present.map((name) => ({ source: join(bundle, name), target: `/${name}` }));
}

/** The parts of the workspace that a confined job gets. They are held by descriptor, as a path could be swapped for a link. */
function holdParts({ workspace, only }: Job, hidden: string[]): Held[] | undefined {
  return only?.flatMap((real) => {
    try {
      const held = hold(new Workspace(workspace, hidden), real);
      if (held.real === real) return [held];
      held.release();
    } catch {
      // What is missing, hidden or outside the workspace is left out.
    }
    return [];
  });
}

function workspaceMounts({ workspace, writable }: Job, hidden: string[], parts?: Held[]): Mount[] {
  const bind = (source: string): Mount & { source: string } => ({
    source,
    target: join(MOUNT, relative(workspace, source)),
    writable,
  });
  const tops = parts?.map((held) => ({ ...bind(held.real), held })) ?? [bind(workspace)];
  const covers = tops.flatMap(({ source: top, target }) => {
    // Only what exists can be covered, and a command must not be the one to create it.
    const inside = writable ? outermost(hidden, top) : [];
    for (const real of inside) if (!existsSync(real)) mkdirSync(real, { recursive: true });
    // A mount point cannot be renamed. Otherwise a command could move a hidden path from under its name.
    const pinned = new Set(inside.flatMap((real) => foldersBetween(top, real)));
    return [...[...pinned].map(bind), ...masks(hidden, top, target)];
  });
  return [...tops, ...covers];
}

function outermost(hidden: string[], folder: string): string[] {
  const inside = [...new Set(hidden)].filter((path) => contains(folder, path));
  return inside.filter((path) => !inside.some((other) => other !== path && contains(other, path)));
}

function foldersBetween(top: string, path: string): string[] {
  const parent = dirname(path);
  return parent.length > top.length ? [...foldersBetween(top, parent), parent] : [];
}
