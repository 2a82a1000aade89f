import { existsSync } from "node:fs";
import type { Env } from "@watchbill/platform";
import { Fault } from "@watchbill/protocol";
import { Connection } from "../connection.ts";
import { DataFolder } from "../data-folder.ts";
import { lastSetup, readAdvert } from "../embedded/instance.ts";
import type { Setup } from "../setup.ts";

/** The options of any command, and where it runs. */
export interface Invocation extends Setup {
  env: Env;
  /** The installed package, which holds the shipped spaces. */
  packageRoot: string;
  data?: string;
  json?: boolean;
}

export function remoteGateway({ env }: Invocation): Connection | undefined {
  return env.WATCHBILL_URL ? Connection.remote(env.WATCHBILL_URL, env.WATCHBILL_TOKEN) : undefined;
}

export async function using<T>(
  connection: Connection,
  use: (connection: Connection) => Promise<T>,
): Promise<T> {
  try {
    return await use(connection);
  } finally {
    await connection.close();
  }
}

/** For commands about runs that exist. An instance that has to be started is set up as the last one was. */
export function reconnect(invocation: Invocation, purpose: "run" | "look"): Connection {
  const remote = remoteGateway(invocation);
  if (remote) return remote;
  const data = new DataFolder(invocation.data, invocation.env);
  const setup = purpose === "run" ? lastSetup(data) : undefined;
  // As after a restore: a gateway alone would take the decision, and nothing would act on it.
  if (purpose === "run" && !setup && existsSync(data.file("store")) && !readAdvert(data)) {
    throw new Fault(
      "UNAVAILABLE",
      `Nothing has served ${data.path} yet. Start \`watchbill up\` on it, with its spaces.`,
    );
  }
  return Connection.embedded({
    data,
    env: invocation.env,
    setup: setup ?? {},
    purpose: setup ? purpose : "look",
  });
}
