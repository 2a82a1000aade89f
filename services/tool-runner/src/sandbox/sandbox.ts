import type { Settings } from "@watchbill/platform";
import { Fault } from "@watchbill/protocol";

export type SandboxSettings = Settings["sandbox"];

export const MIB = 2 ** 20;

/** Bash source, and all that it may see. */
export interface Job {
  script: string;
  variables: Record<string, string>;
  /** The real path of the folder that appears at /workspace. */
  workspace: string;
  /** If given, only these paths of it appear. */
  only?: string[];
  /** A folder whose skills, tools and hooks appear at the root, read-only. */
  bundle?: string;
  writable: boolean;
  /** Relative to the workspace. */
  cwd: string;
  /** It may reach what the runner can. */
  network?: boolean;
  /** Variables that must not show in any command line. */
  secrets?: Record<string, string>;
  /** A container image to run in, in place of the sandbox's own system files. */
  image?: string;
  /** Gets standard output and error, in the order written. */
  onOutput(chunk: Buffer): void;
  /** Kills the job. */
  signal: AbortSignal;
}

export interface Ending {
  /** Absent when the job was killed. */
  exitCode?: number;
  /** Processes were still running when the script ended, and were killed. */
  leftovers?: boolean;
}

export interface Sandbox {
  /** Settles once every process of the job is gone. It rejects only if the script never started. */
  run(job: Job): Promise<Ending>;
}

/** Why a sandbox did not start. */
export class NoSandbox extends Fault {
  readonly detail: string;
  readonly remedy: string;

  constructor(detail: string, remedy: string) {
    super(
      "UNAVAILABLE",
      `Nothing was run, because no sandbox could start. File tools still work. ${detail}\n${remedy}`,
    );
    this.detail = detail;
    this.remedy = remedy;
  }
}
