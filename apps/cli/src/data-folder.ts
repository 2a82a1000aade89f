import { randomBytes } from "node:crypto";
import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { digestOf, type Env, readOrCreate } from "@watchbill/platform";
import { Fault, messageOf } from "@watchbill/protocol";

/** What an instance keeps on disk. It holds secrets, so only its owner can enter it. */
export class DataFolder {
  readonly path: string;

  /** Each working folder gets its own by default, outside itself, where no agent or commit will pick it up. */
  constructor(given: string | undefined, env: Env) {
    const here = process.cwd();
    const state = env.XDG_STATE_HOME || join(homedir(), ".local", "state");
    this.path = resolve(given ?? join(state, "watchbill", `${basename(here)}-${digestOf(here).slice(0, 8)}`));
    try {
      mkdirSync(this.path, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw new Fault(
        "INVALID_SETTINGS",
        `The data folder cannot be made (${messageOf(error)}). Choose another --data.`,
      );
    }
  }

  file(
    name:
      | "lock"
      | "instance.json"
      | "setup.json"
      | "nats.conf"
      | "store"
      | "keys"
      | "workspaces"
      | "bundles"
      | "outputs",
  ): string {
    return join(this.path, name);
  }

  secret(name: "token" | "nats-secret"): string {
    return readOrCreate(join(this.path, name), () => randomBytes(32).toString("hex"));
  }
}
