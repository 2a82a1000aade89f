import { lstatSync, readFileSync, realpathSync, statSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { basename, join, relative, sep } from "node:path";
import { Refusal } from "./problem.ts";

const FILE_BYTES_MAX = 256 * 1024;

export function isFolder(path: string): Promise<boolean> {
  return stat(path).then(
    (found) => found.isDirectory(),
    () => false,
  );
}

/** Sorted paths; none for a missing folder. Hidden entries belong to editors and to ConfigMap mounts. */
export async function listFolder(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch((error: NodeJS.ErrnoException) => {
    // A link that leads nowhere is not the same as no folder.
    if (error.code === "ENOENT" && !lstatSync(folder, { throwIfNoEntry: false })) return [];
    throw error;
  });
  return names
    .filter((name) => !name.startsWith("."))
    .sort()
    .map((name) => join(folder, name));
}

function decode(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

export function isInside(root: string, real: string): boolean {
  return relative(root, real).split(sep)[0] !== "..";
}

/** Otherwise a space could put any file of the host into a prompt. */
export function realPathIn(root: string, path: string): string {
  const real = realpathSync.native(path);
  if (isInside(root, real)) return real;
  throw new Refusal(1, `${basename(path)} is a link that leaves the folder of spaces. Copy it in instead.`);
}

/** The text, without a byte-order mark and with "\n" ending every line. */
export async function readText(given: string, root: string): Promise<string> {
  const file = realPathIn(root, given);
  const found = statSync(file);
  if (!found.isFile()) throw new Refusal(1, "This is not a regular file. Rename or remove it.");
  if (found.size > FILE_BYTES_MAX)
    throw new Refusal(
      1,
      `This file has ${found.size} bytes, and the limit is ${FILE_BYTES_MAX}. Shorten it.`,
    );
  const text = decode(readFileSync(file));
  if (text === undefined || text.includes("\0"))
    throw new Refusal(1, "This file is not text in UTF-8. Save it as UTF-8.");
  // As it is for a moment while it is being written, and it would then restrict nothing.
  if (!/\S/.test(text) && !/readme\.md$/i.test(given))
    throw new Refusal(1, "This file is empty. Fill it in, or remove it.");
  return text.replace(/\r\n?/g, "\n");
}
