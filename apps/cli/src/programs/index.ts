import { isAbsolute, join } from "node:path";
import which from "which";
import { cacheFolder } from "./cache.ts";
import { type FindOptions, obtain } from "./obtain.ts";
import { checkProgram, type Environment, type ProgramName } from "./program.ts";
import { sourceOf, thisSystem } from "./source.ts";

function executables(name: ProgramName, path: string): string[] {
  // A relative entry would let whatever folder the command starts in supply the program.
  return (which.sync(name, { path, all: true, nothrow: true }) ?? []).filter(isAbsolute);
}

async function suits(name: ProgramName, path: string, env: Environment): Promise<boolean> {
  // Any version of the others will do, so a cold start need not run them.
  if (name !== "nats-server") return true;
  return checkProgram(name, path, env).then(
    () => true,
    () => false,
  );
}

/** The absolute path of an outside program: from the PATH, else from the cache, which is filled on first use. */
export async function findProgram(name: ProgramName, options: FindOptions): Promise<string> {
  const { env } = options;
  for (const path of executables(name, env.PATH ?? "")) if (await suits(name, path, env)) return path;
  const target = join(cacheFolder(env), name);
  if (!which.sync(target, { nothrow: true }))
    await obtain(name, { ...options, target, source: sourceOf(name, await thisSystem()) });
  return target;
}
