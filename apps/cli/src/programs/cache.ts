import { mkdir, mkdtemp, open, readdir, rename, rm, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import type { Environment } from "./program.ts";

const SCRATCH_PREFIX = ".fetching-";
const ABANDONED_AFTER_MS = 60 * 60_000;

/** Named for the platform, because machines of several kinds can share one home. */
export function cacheFolder({ XDG_CACHE_HOME = "", HOME }: Environment): string {
  const root = isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : resolve(HOME || homedir(), ".cache");
  return join(root, "watchbill", `${process.platform}-${process.arch}`);
}

async function removeAbandoned(folder: string): Promise<void> {
  const scratches = (await readdir(folder)).filter((name) => name.startsWith(SCRATCH_PREFIX));
  // Settled, because another process may be removing the same ones.
  await Promise.allSettled(
    scratches.map(async (name) => {
      const path = join(folder, name);
      if (Date.now() - (await stat(path)).mtimeMs > ABANDONED_AFTER_MS) await rm(path, { recursive: true });
    }),
  );
}

/**
 * Moves the file that `make` leaves in a scratch folder to `target`. The rename is the only step that
 * anyone else can see, so rivals need no lock and an interruption leaves no half of a program.
 */
export async function store(target: string, make: (scratch: string) => Promise<string>): Promise<void> {
  const folder = dirname(target);
  await mkdir(folder, { recursive: true });
  await removeAbandoned(folder);
  const scratch = await mkdtemp(join(folder, SCRATCH_PREFIX));
  try {
    const made = await make(scratch);
    const file = await open(made);
    await file.sync().finally(() => file.close());
    await rename(made, target);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
