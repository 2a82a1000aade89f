import { type ChildProcess, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { withDescendants } from "./proc.ts";

interface Launch {
  env?: Record<string, string>;
  /** For a process that has work to do on its way out. */
  graceful?: boolean;
}

const LOG_CHARACTERS_KEPT = 3000;

/** The kernel kills this command when its parent ends, however that happens. */
export function tethered(command: string[]): string[] {
  return ["setpriv", "--pdeathsig", "KILL", "--", ...command];
}

/** Processes that are measured and ended together. One that ends by itself fails the trial. */
export class Processes {
  /** The end of what they printed. */
  log = "";
  readonly #running = new Map<ChildProcess, { graceful: boolean; closed: Promise<unknown> }>();
  readonly #folder: string;
  readonly #failure: AbortController;
  #ending = false;

  constructor(folder: string, failure: AbortController) {
    this.#folder = folder;
    this.#failure = failure;
  }

  /** `firstLine` is how a process says that it is ready, and where. */
  start(command: string[], { env, graceful = false }: Launch = {}): { firstLine: Promise<string> } {
    if (this.#ending) throw new Error("The trial has ended.");
    // Detached, so that Ctrl-C reaches only the harness, which can still find every descendant.
    const child = spawn("/usr/bin/env", tethered(command), {
      cwd: this.#folder,
      env: { PATH: "/usr/bin:/bin", HOME: this.#folder, NODE_ENV: "production", ...env },
      stdio: ["ignore", "pipe", "pipe"],
      detached: true,
    });
    const lines = createInterface(child.stdout);
    const keep = (line: string): void => {
      this.log = `${this.log}${line}\n`.slice(-LOG_CHARACTERS_KEPT);
    };
    createInterface(child.stderr).on("line", keep);
    child.on("error", (error) => this.#failure.abort(error));
    child.on("close", (code, signal) => {
      this.#running.delete(child);
      if (!this.#ending) this.#failure.abort(new Error(`${command.join(" ")} ended with ${signal ?? code}.`));
    });
    this.#running.set(child, { graceful, closed: new Promise((resolve) => child.on("close", resolve)) });
    // The first line stays out of the log, since it may hold credentials.
    lines.once("line", () => lines.on("line", keep));
    return { firstLine: new Promise((resolve) => lines.once("line", resolve)) };
  }

  pids(): number[] {
    return withDescendants([...this.#running.keys()].flatMap(({ pid }) => pid ?? []));
  }

  async stop(): Promise<void> {
    this.#ending = true;
    const graceful = [...this.#running].filter(([, { graceful }]) => graceful);
    for (const [child] of graceful) child.kill("SIGTERM");
    await Promise.all(graceful.map(([, { closed }]) => closed));
    await this.kill();
  }

  async kill(): Promise<void> {
    this.#ending = true;
    for (const pid of this.pids()) {
      try {
        process.kill(pid, "SIGKILL");
      } catch {
        // It has just ended.
      }
    }
    await Promise.all([...this.#running.values()].map(({ closed }) => closed));
  }
}
