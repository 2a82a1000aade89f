import type { DeclaredProgram } from "@watchbill/protocol";
import { type Entry, entryOf, indexOf, UNLISTED } from "./programs/index.ts";
import type { Program } from "./programs/program.ts";

const tables = new WeakMap<DeclaredProgram[], (name: string) => Entry>();

function programOf({ reads, subcommands, valued, flags, writes, wraps }: DeclaredProgram): Program {
  const options = { valued: valued.join(" "), flags: flags.join(" "), writes: writes.join(" ") };
  if (wraps) return { ...options, reads: true, runs: "command" };
  if (subcommands.length === 0) return { ...options, reads };
  return { ...options, sharesOptions: true, commands: { [subcommands.join(" ")]: { reads: true } } };
}

/** The table of programs with a space's own added. What the table already knows cannot be redefined. */
export function tableWith(declared: DeclaredProgram[]): (name: string) => Entry {
  const known = tables.get(declared);
  if (known) return known;
  const find = indexOf([Object.fromEntries(declared.map((program) => [program.name, programOf(program)]))]);
  const lookUp = (name: string): Entry =>
    entryOf(name) === UNLISTED ? (find(name) ?? UNLISTED) : entryOf(name);
  tables.set(declared, lookUp);
  return lookUp;
}
