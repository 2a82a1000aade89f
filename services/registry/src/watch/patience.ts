import { dirname } from "node:path";
import type { Survey } from "./survey.ts";

/** How long the files must stay as they are before a change is believed. */
export const QUIET_MS = { edit: 100, deletion: 500, rebuilding: 5000 };

/** A missing file may be on its way back, and all the more so if its folder or most others went too. */
export function patienceMs(published: Survey, now: Survey): number {
  const lost = [...published.files.keys()].filter((file) => !now.files.has(file));
  if (lost.length === 0) return QUIET_MS.edit;
  if (now.files.size === 0) return Number.POSITIVE_INFINITY;

  // A link is swapped only once what it points to is complete.
  const swapped = [...published.folders].some(
    ([path, { real }]) => (now.folders.get(path)?.real ?? real) !== real,
  );
  const replaced = lost
    .map((file) => dirname(file))
    .some((folder) => published.folders.get(folder)?.identity !== now.folders.get(folder)?.identity);
  const gutted = lost.length > Math.max(1, published.files.size / 2);
  return !swapped && (replaced || gutted) ? QUIET_MS.rebuilding : QUIET_MS.deletion;
}
