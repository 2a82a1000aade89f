import { mkdirSync, realpathSync, utimesSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { every, type Running, retention, type ServiceContext } from "@watchbill/platform";
import { addresses, BatchSchema, Fault, type Permit, workspaceOwner } from "@watchbill/protocol";

export interface Workspaces extends Running {
  /** The real path of the folder that a call works in. */
  of(permit: Permit): string;
}

/** Keeps the folders of trees that were given none, and removes each once its tree is gone. */
export function keepWorkspaces({ store, settings, log }: ServiceContext, given: string): Workspaces {
  mkdirSync(given, { recursive: true });
  const home = realpathSync(given);
  const { keepMs, sweepMs } = retention(settings);

  const sweeping = every(sweepMs, log, async (signal) => {
    for (const name of await readdir(home)) {
      const [folder, owner] = [join(home, name), workspaceOwner(name)];
      if (signal.aborted || !owner || (await stat(folder)).mtimeMs + keepMs > Date.now()) continue;
      if (!(await store.last(addresses.record("run", owner), BatchSchema)))
        await rm(folder, { recursive: true });
    }
  });

  return {
    stop: sweeping.stop,
    of({ workspace, workspaceId }) {
      if (workspace) return workspace;
      if (!workspaceOwner(workspaceId)) throw new Fault("FORBIDDEN", "The call names no workspace.");
      const folder = join(home, workspaceId);
      mkdirSync(folder, { recursive: true });
      utimesSync(folder, new Date(), new Date());
      return folder;
    },
  };
}
