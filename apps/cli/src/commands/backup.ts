import { randomUUID } from "node:crypto";
import { createWriteStream, existsSync, openSync, renameSync, rmSync, statSync } from "node:fs";
import type { Writable } from "node:stream";
import { dump, listStreams, STREAM_NAMES, writeArchive } from "@watchbill/platform";
import { Fault, messageOf } from "@watchbill/protocol";
import { note } from "../terminal/output.ts";
import { withStore } from "../upkeep/access.ts";
import { readKeyFiles } from "../upkeep/key-files.ts";
import type { Invocation } from "./invocation.ts";

/** A backup that fails must not replace the last good one. */
async function toFile(file: string, write: (output: Writable) => Promise<void>): Promise<void> {
  const draft = `${file}.${randomUUID()}.partial`;
  let fd: number;
  try {
    if (existsSync(file) && !statSync(file).isFile()) throw new Error("it is not a plain file");
    fd = openSync(draft, "wx", 0o600);
  } catch (error) {
    throw new Fault("INVALID_REQUEST", `Cannot write ${file}: ${messageOf(error)}. Name another file, or -.`);
  }
  try {
    await write(createWriteStream(draft, { fd, flush: true }));
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

export async function backup(file: string, invocation: Invocation): Promise<number> {
  if (file === "-" && process.stdout.isTTY)
    throw new Fault("INVALID_REQUEST", "A backup is binary. Redirect it, or name a file.");
  return withStore(invocation, async ({ bus, data }) => {
    const found = (await listStreams(bus)).length;
    if (found < STREAM_NAMES.length) {
      throw new Fault(
        "UNAVAILABLE",
        `Only ${found} of the ${STREAM_NAMES.length} streams answer. Run \`watchbill doctor\`.`,
      );
    }
    const keys = data && !invocation.env.WATCHBILL_KEYS ? readKeyFiles(data.file("keys")) : undefined;
    const write = (output: Writable): Promise<void> => writeArchive(dump(bus, keys), output);
    await (file === "-" ? write(process.stdout) : toFile(file, write));
    note(
      keys
        ? "The backup is complete. It holds the signing keys, so keep it secret. Workspaces and the token are not in it."
        : "The backup is complete. Keep the signing keys too: a restore needs the same ones. Workspaces are not in it.",
    );
    return 0;
  });
}
