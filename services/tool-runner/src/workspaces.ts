import { once } from "node:events";
import { existsSync, mkdirSync, realpathSync, utimesSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import {
  codeFolder,
  type Env,
  every,
  type Running,
  retention,
  type ServiceContext,
} from "@watchbill/platform";
import { addresses, BatchSchema, Fault, messageOf, type Permit, workspaceOwner } from "@watchbill/protocol";
import { clone } from "./clone.ts";
import { usesFiles } from "./code/files.ts";
import { contains, MOUNT, realPath } from "./workspace/paths.ts";

export interface Workspaces extends Running {
  /** The real path of the folder that a call works in. A call that is stopped does not wait for it to be made. */
  of(permit: Permit, signal: AbortSignal): Promise<string>;
}

/** Keeps the folders of trees that were given none. It removes those, and stored output, once a tree is gone. */
export function keepWorkspaces(
  { store, settings, log }: ServiceContext,
  { workspaces, outputs, env }: { workspaces: string; outputs: string; env: Env },
): Workspaces {
  for (const folder of [workspaces, outputs]) mkdirSync(folder, { recursive: true });
  const home = realpathSync(workspaces);
  const { keepMs, sweepMs } = retention(settings);
  const trusted = codeFolder(settings);
  const cloning = new Map<string, Promise<void>>();

  const leaving = new AbortController();

  const sweeping = every(sweepMs, log, async (signal) => {
    for (const parent of [home, outputs]) {
      for (const name of await readdir(parent)) {
        // A clone that was cut short has a suffix.
        const [folder, owner] = [join(parent, name), workspaceOwner(name.replace(/-\w{6}$/, ""))];
        if (signal.aborted || !owner || (await stat(folder)).mtimeMs + keepMs > Date.now()) continue;
        if (!(await store.last(addresses.record("run", owner), BatchSchema)))
          await rm(folder, { recursive: true }).catch((error) => log.warn({ folder }, messageOf(error)));
      }
    }
  });

  async function make(folder: string): Promise<void> {
    if (!settings.repository) return void mkdirSync(folder, { recursive: true });
    const made =
      cloning.get(folder) ??
      clone(settings.repository, folder, { env, signal: leaving.signal }).finally(() =>
        cloning.delete(folder),
      );
    cloning.set(folder, made);
    return made;
  }

  return {
    stop() {
      leaving.abort();
      return sweeping.stop();
    },
    async of({ workspace, workspaceId, resource }, signal) {
      // Such a tool must work while the repository's host is down.
      if (!usesFiles({ resource })) return home;
      if (settings.sandbox.kind === "pod") return MOUNT;
      if (trusted && contains(realPath(trusted), workspace || home)) {
        throw new Fault(
          "INVALID_SETTINGS",
          "The workspace lies in the trusted folder, which no tool may change. Give code a folder of its own.",
        );
      }
      if (workspace) return workspace;
      if (!workspaceOwner(workspaceId)) throw new Fault("FORBIDDEN", "The call names no workspace.");
      const folder = join(home, workspaceId);
      if (!existsSync(folder) && !signal.aborted) await Promise.race([make(folder), once(signal, "abort")]);
      if (!signal.aborted) utimesSync(folder, new Date(), new Date());
      return folder;
    },
  };
}
