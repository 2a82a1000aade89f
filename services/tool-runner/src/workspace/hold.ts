import { closeSync, constants, fstatSync, openSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { refusal, reworded } from "./refusal.ts";
import type { Workspace } from "./workspace.ts";

const LINUX = process.platform === "linux";
/** Names a file without opening it, so a FIFO cannot block and a device does not notice. */
const O_PATH = 0o10000000;
const READ = constants.O_RDONLY | constants.O_NONBLOCK;

export interface Held {
  /** On Linux this leads to the very file that was checked, whatever has been renamed since. */
  path: string;
  real: string;
  fd: number;
  stats: Stats;
  release(): void;
}

export interface OpenFile {
  fd: number;
  size: number;
}

/**
 * Takes hold of a located path, and then checks what was really reached: a command may have swapped a folder
 * for a link in between. The calls are synchronous, since each costs less than a hop to the thread pool.
 */
export function hold(workspace: Workspace, located: string): Held {
  const name = workspace.nameOf(located);
  let fd: number | undefined;
  try {
    fd = openSync(located, LINUX ? O_PATH : READ);
    const path = LINUX ? `/proc/self/fd/${fd}` : located;
    const real = LINUX ? readlinkSync(path) : realpathSync.native(path);
    workspace.check(real, name);
    const stats = fstatSync(fd);
    // The kernel marks the name of a file that has been replaced since, and a hidden one must stay hidden.
    if (real.endsWith(" (deleted)")) workspace.check(real.slice(0, real.lastIndexOf(" ")), name);
    return { path, real, fd, stats, release: closeSync.bind(null, fd) };
  } catch (error) {
    if (fd !== undefined) closeSync(fd);
    throw reworded(error, name);
  }
}

export function holding<T>(workspace: Workspace, located: string, use: (held: Held) => T): T {
  const held = hold(workspace, located);
  try {
    return use(held);
  } catch (error) {
    throw reworded(error, workspace.nameOf(located));
  } finally {
    held.release();
  }
}

export function isFolder(workspace: Workspace, located: string): boolean {
  return holding(workspace, located, ({ stats }) => stats.isDirectory());
}

/** Where a command may start, relative to the workspace. */
export function startFolder(workspace: Workspace, name: string): string {
  const folder = workspace.locate(name);
  if (!isFolder(workspace, folder)) throw refusal(name, "is not a folder, so a command cannot start in it.");
  return workspace.nameOf(folder);
}

export function requireFile(stats: Stats, name: string): void {
  if (stats.isDirectory()) throw refusal(name, "is a folder. Use listdir to see the files in it.");
  if (!stats.isFile()) throw refusal(name, "is a pipe, socket or device. Name a regular file.");
}

export function requireText(bytes: Buffer, name: string): void {
  if (bytes.includes(0)) throw refusal(name, "is binary, not text. Inspect it with bash, such as with od.");
}

/** Opens a regular file for reading. The caller closes it. */
export function openFile(workspace: Workspace, located: string): OpenFile {
  return holding(workspace, located, ({ path, stats }) => {
    requireFile(stats, workspace.nameOf(located));
    return { fd: openSync(path, READ), size: stats.size };
  });
}
