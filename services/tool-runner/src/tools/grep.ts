import { closeSync } from "node:fs";
import { availableParallelism } from "node:os";
import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { isFolder, openFile } from "../workspace/hold.ts";
import { Opener } from "../workspace/opener.ts";
import { type Entry, walk } from "../workspace/walk.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { patternSchema, type Search, type Source, startSearch } from "./ripgrep.ts";
import { captured, defineTool, pathSchema } from "./tool.ts";

const BATCH_FILES = 512;
/** Less is not worth a process of its own. */
const SHARE_BYTES_MIN = 8 * 1024 * 1024;
const CORES = Math.min(availableParallelism(), 4);
/** One more than the cores, so that none idles while the oldest search is waited for. */
const SEARCHES_MAX = CORES + 1;

type Sized = Source & { size: number };

export const grep = defineTool({
  name: "grep",
  description: "Search the workspace's files for a regular expression. Gives path:line:text for each match.",
  effect: Effect.READ,
  spawns: true,
  input: z.strictObject({
    pattern: patternSchema.describe("In ripgrep's syntax. Start with (?i) to ignore case."),
    path: pathSchema.default(".").describe("A file or folder, relative to the workspace."),
  }),
  async run({ pattern, path }, { workspace, ripgrep, capture, signal }) {
    const top = workspace.locate(path);
    const done = new AbortController();
    const query = {
      program: await ripgrep(),
      pattern,
      lineBytesMax: 1000,
      signal: AbortSignal.any([signal, done.signal]),
    };
    const found = capture();
    let unread = 0;
    const batches = isFolder(workspace, top)
      ? opened(workspace, walk(workspace, top, { depthMax: Infinity, signal }), () => unread++)
      : [[{ label: `${workspace.nameOf(top)}:`, fd: openFile(workspace, top).fd }]];
    // They run side by side, and their matches are taken in order.
    const searches: Search[] = [];
    try {
      for await (const batch of batches)
        if (searches.push(startSearch(batch, query)) === SEARCHES_MAX) await searches.shift()?.(found);
      for (const search of searches) await search(found);
    } finally {
      done.abort();
    }
    const note = unread > 0 ? `\n[Files or folders that could not be read: ${unread}.]` : "";
    return captured(found, "No matches.", note);
  },
});

/** Yields the files for one process at a time. Whoever takes them closes them. */
async function* opened(
  workspace: Workspace,
  entries: AsyncIterable<Entry>,
  onUnread: () => void,
): AsyncGenerator<Source[]> {
  const opener = new Opener(workspace);
  const batch: Sized[] = [];
  try {
    for await (const { located, kind } of entries) {
      if (kind === "unreadable") onUnread();
      try {
        if (kind === "file") batch.push({ label: `${workspace.nameOf(located)}:`, ...opener.open(located) });
      } catch {
        onUnread();
      }
      if (batch.length === BATCH_FILES) yield* shares(batch);
    }
    yield* shares(batch);
  } finally {
    opener.release();
    for (const { fd } of batch) closeSync(fd);
  }
}

/** Empties a batch into runs of about equal size, one for each core. */
function* shares(batch: Sized[]): Generator<Source[]> {
  const shareBytes = Math.max(batch.reduce((sum, { size }) => sum + size, 0) / CORES, SHARE_BYTES_MIN);
  while (batch.length > 0) {
    let bytes = 0;
    const last = batch.findIndex(({ size }) => {
      bytes += size;
      return bytes >= shareBytes;
    });
    yield batch.splice(0, last + 1 || batch.length);
  }
}
