import { closeSync, existsSync } from "node:fs";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { REDACTED } from "../secrets.ts";
import { basisOf } from "./basis.ts";
import { openFile } from "./hold.ts";
import { bytesAt } from "./lines.ts";
import { refusal } from "./refusal.ts";
import type { Workspace } from "./workspace.ts";

const FILE_BYTES_MAX = 8 * 1024 * 1024;
const DIFF_MS_MAX = 500;

/** A file's new content, worked out but not yet written. */
export interface Change {
  located: string;
  /** Absent for a new file. At most FILE_BYTES_MAX of it. */
  before?: Buffer;
  after: Buffer;
}

export function currentBytes(workspace: Workspace, located: string): Buffer | undefined {
  if (!existsSync(located)) return undefined;
  const file = openFile(workspace, located);
  try {
    return bytesAt(file, 0, Math.min(file.size, FILE_BYTES_MAX));
  } finally {
    closeSync(file.fd);
  }
}

/** All of a file, for a tool that needs it in memory. `instead` is the command that has no such limit. */
export function wholeFile(
  workspace: Workspace,
  located: string,
  { name, tool, instead }: { name: string; tool: string; instead: string },
): Buffer {
  const file = openFile(workspace, located);
  try {
    if (file.size <= FILE_BYTES_MAX) return bytesAt(file, 0, file.size);
    throw refusal(
      name,
      `has ${file.size} bytes, and ${tool} takes at most ${FILE_BYTES_MAX}. Use ${instead} in bash.`,
    );
  } finally {
    closeSync(file.fd);
  }
}

/** A model that writes back what it read would replace a secret with the mark that it was shown. */
export function requireUnredacted(workspace: Workspace, { located, before, after }: Change): void {
  const marks = (bytes: Buffer): number => bytes.toString("latin1").split(REDACTED).length;
  if (before && after.includes(REDACTED) && marks(after) > marks(before)) {
    throw refusal(
      workspace.nameOf(located),
      `would get ${REDACTED} in place of a secret. Edit only the text around it.`,
    );
  }
}

export function describeChange(
  workspace: Workspace,
  { located, before, after }: Change,
): { diff: string; basis: string } {
  const name = workspace.nameOf(located);
  const old = { name: before ? `a/${name}` : "/dev/null", text: `${before ?? ""}` };
  const diff = before?.includes(0) ? undefined : unifiedDiff(old, { name: `b/${name}`, text: `${after}` });
  return {
    diff: diff ?? `All of ${name} is replaced.`,
    basis: basisOf(`${name}\0${before ? basisOf(before) : ""}`),
  };
}

type Version = { name: string; text: string };

/** Nothing, if it would take too long. */
export function unifiedDiff(a: Version, b: Version): string | undefined {
  const options = { context: 3, timeout: DIFF_MS_MAX, headerOptions: FILE_HEADERS_ONLY };
  return createTwoFilesPatch(a.name, b.name, a.text, b.text, undefined, undefined, options);
}
