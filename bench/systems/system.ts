import type { Options } from "../options.ts";
import type { Processes } from "../processes.ts";

export interface Sitting {
  options: Options;
  /** The repository. */
  root: string;
  /** On a disk, and removed afterwards. */
  scratch: string;
  /** In a network namespace. */
  isolated: boolean;
}

/** What one trial gives its system. */
interface Site extends Sitting {
  name: string;
  folder: string;
  workspace: string;
  mockUrl: string;
  /** Whatever is started here counts towards the system's CPU and memory. */
  processes: Processes;
}

export interface Started {
  versions: string;
  /** Runs one tree durably, and gives its answer. */
  run(id: string, prompt: string): Promise<string>;
  close?(): Promise<void>;
}

export interface System {
  /** Called once, in another process than `start`, while there is still a network. */
  prepare(sitting: Sitting): Promise<void>;
  start(site: Site): Promise<Started>;
}
