import { Fault, messageOf, NATS_VERSION_MIN } from "@watchbill/protocol";
import { store } from "./cache.ts";
import { checkProgram, type Environment, type ProgramName } from "./program.ts";
import type { Source } from "./source.ts";

const BY_HAND: Record<ProgramName, string> = {
  "nats-server": `install nats-server ${NATS_VERSION_MIN} or newer and put it on the PATH`,
  bwrap: "install bubblewrap, which needs Linux, and put bwrap on the PATH",
  rg: "install ripgrep and put rg on the PATH",
};

export interface FindOptions {
  env: Environment;
  /** Gets one line before a download. */
  notify(message: string): void;
}

/** Fetches the program to `target`, which appears only once the program is known to start. */
export async function obtain(
  name: ProgramName,
  { source, target, env, notify }: FindOptions & { source: Source | undefined; target: string },
): Promise<void> {
  const missing = `There is no suitable ${name} on the PATH`;
  if (!source)
    throw new Fault("UNAVAILABLE", `${missing}, and none to fetch for this system. Please ${BY_HAND[name]}.`);
  notify(`Fetching ${name}, once, from ${source.description}`);
  try {
    await store(target, async (scratch) => {
      const path = await source.fetch(scratch, env);
      await checkProgram(name, path, env);
      return path;
    });
  } catch (cause) {
    // Only the file system's errors carry a system call; those of tools and downloads are reworded.
    const remedy = Object(cause).syscall
      ? "Set XDG_CACHE_HOME to a folder where you can write and run programs"
      : "Check the network and try again";
    throw new Fault(
      "UNAVAILABLE",
      `${missing}, and fetching it failed (${messageOf(cause).trim()}). ${remedy}, or ${BY_HAND[name]}.`,
      { cause },
    );
  }
}
