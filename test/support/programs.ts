import { delimiter, dirname } from "node:path";
import { findProgram } from "../../apps/cli/src/programs/index.ts";

/** Puts the real programs on the PATH of every test, fetching them if need be. If one cannot be had, the run fails. */
export async function setup() {
  for (const name of ["nats-server", "bwrap", "rg"] as const) {
    const path = await findProgram(name, { env: process.env, notify: console.error });
    process.env.PATH = `${process.env.PATH}${delimiter}${dirname(path)}`;
  }
}
