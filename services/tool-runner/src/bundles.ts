import { existsSync, mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Definitions } from "@watchbill/platform";
import { type Bundle, Fault } from "@watchbill/protocol";
import { contains } from "./workspace/paths.ts";

function unpack({ files }: Bundle, folder: string): void {
  for (const { path, content, executable } of files) {
    const file = join(folder, path);
    if (!contains(folder, file))
      throw new Fault("FORBIDDEN", `The supporting file ${path} leads out of its space.`);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { mode: executable ? 0o555 : 0o444, flush: true });
  }
}

/** Gives the folder of a space's supporting files. A digest's content never changes, so it is unpacked once. */
export function keepBundles(definitions: Definitions, given: string): (digest: string) => Promise<string> {
  mkdirSync(given, { recursive: true });
  const home = realpathSync(given);
  return async (digest) => {
    if (!/^[0-9a-f]{64}$/.test(digest)) throw new Fault("FORBIDDEN", "The call names no bundle.");
    const folder = join(home, digest);
    if (existsSync(folder)) return folder;
    const bundle = await definitions.bundle(digest);
    const draft = mkdtempSync(`${folder}.`);
    try {
      unpack(bundle, draft);
      renameSync(draft, folder);
    } catch (error) {
      rmSync(draft, { recursive: true, force: true });
      // Another call, or another runner, may have been quicker.
      if (!existsSync(folder)) throw error;
    }
    return folder;
  };
}
