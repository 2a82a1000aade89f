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
  /** Kills the job. */
  signal: AbortSignal;
}

export interface Ending {
  /** Standard output and error in the order written, cut to their two ends if long. */
  output: string;
  /** Of the whole output, if it was cut. */
  sizeBytes?: number;
  /** Absent when the job was killed. */
  exitCode?: number;
}

export interface Sandbox {
  /** Settles once every process of the job is gone. It rejects only if the script never started. */
  run(job: Job): Promise<Ending>;
}
