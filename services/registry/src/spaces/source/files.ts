import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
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
    if (error.code === "ENOENT") return [];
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

/** The text, without a byte-order mark and with "\n" ending every line. */
export async function readText(file: string): Promise<string> {
  const found = await stat(file);
  if (!found.isFile()) throw new Refusal(1, "This is not a regular file. Rename or remove it.");
  if (found.size > FILE_BYTES_MAX)
    throw new Refusal(
      1,
      `This file has ${found.size} bytes, and the limit is ${FILE_BYTES_MAX}. Shorten it.`,
    );
  const text = decode(await readFile(file));
  if (text === undefined || text.includes("\0"))
    throw new Refusal(1, "This file is not text in UTF-8. Save it as UTF-8.");
  return text.replace(/\r\n?/g, "\n");
}
