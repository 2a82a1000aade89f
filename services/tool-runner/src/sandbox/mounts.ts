import { existsSync, lstatSync, mkdirSync, readlinkSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { type Held, hold } from "../workspace/hold.ts";
import { contains, MOUNT, realPath } from "../workspace/paths.ts";
import { Workspace } from "../workspace/workspace.ts";
import type { Job } from "./sandbox.ts";

const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];
/** What programs need to start, to name users and to tell the time. The rest of /etc may hold secrets. */
const ETC = ["alternatives", "ld.so.cache", "passwd", "group", "localtime"].map((name) => `/etc/${name}`);

/** Bubblewrap's arguments for the system's files. */
export function systemMounts(hidden: string[]): string[] {
  return [...SYSTEM, ...ETC].flatMap((path) => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return [];
    // A link is much cheaper than a mount.
    if (stats.isSymbolicLink() && SYSTEM.includes(path)) return ["--symlink", readlinkSync(path), path];
    const source = realPath(path);
    if (hidden.some((folder) => contains(folder, source))) return [];
    const masks = outermost(hidden, source)
      .filter(existsSync)
      .flatMap((real) => mask(real, join(path, relative(source, real))));
    return ["--ro-bind-try", source, path, ...masks];
  });
}

export function bundleMounts({ bundle }: Job): string[] {
  if (!bundle) return [];
  const present = ["skills", "tools", "hooks"].filter((name) => existsSync(join(bundle, name)));
  return present.flatMap((name) => ["--ro-bind", join(bundle, name), `/${name}`]);
}

/** The parts of the workspace that a confined job gets. They are mounted by descriptor, as a path could be swapped for a link. */
export function holdParts({ workspace, only }: Job, hidden: string[]): Held[] | undefined {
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

export function workspaceMounts(
  { workspace, writable }: Job,
  hidden: string[],
  parts?: { real: string; fd: number }[],
): string[] {
  const inSandbox = (real: string): string => join(MOUNT, relative(workspace, real));
  const bind = writable ? "--bind" : "--ro-bind";
  const whole = parts
    ? [
        "--tmpfs",
        MOUNT,
        ...parts.flatMap(({ real, fd }) => [`${bind}-fd`, String(fd), inSandbox(real)]),
        "--remount-ro",
        MOUNT,
      ]
    : [bind, workspace, MOUNT];
  const covers = (parts?.map(({ real }) => real) ?? [workspace]).flatMap((top) => {
    const inside = outermost(hidden, top);
    // Only what exists can be covered, and a command must not be the one to create it.
    if (writable) for (const real of inside) if (!existsSync(real)) mkdirSync(real, { recursive: true });
    // A mount point cannot be renamed. Otherwise a command could move a hidden path from under its name.
    const pinned = new Set(writable ? inside.flatMap((real) => foldersBetween(top, real)) : []);
    return [
      ...[...pinned].flatMap((real) => [bind, real, inSandbox(real)]),
      ...inside.filter(existsSync).flatMap((real) => mask(real, inSandbox(real))),
    ];
  });
  return [...whole, ...covers];
}

function outermost(hidden: string[], folder: string): string[] {
  const inside = [...new Set(hidden)].filter((path) => contains(folder, path));
  return inside.filter((path) => !inside.some((other) => other !== path && contains(other, path)));
}

function foldersBetween(top: string, path: string): string[] {
  const parent = dirname(path);
  return parent.length > top.length ? [...foldersBetween(top, parent), parent] : [];
}

function mask(real: string, target: string): string[] {
  if (statSync(real).isDirectory()) return ["--tmpfs", target, "--remount-ro", target];
  return ["--ro-bind", "/dev/null", target];
}
