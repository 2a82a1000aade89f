import { closeSync } from "node:fs";
import { availableParallelism } from "node:os";
import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { isFolder, openFile } from "../workspace/hold.ts";
import { type Entry, walk } from "../workspace/walk.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { patternSchema, type Search, type Source, startSearch } from "./ripgrep.ts";
import { captured, defineTool, pathSchema } from "./tool.ts";

/** Large enough to be worth a process, and small enough to share out. */
const BATCH = { files: 512, bytes: 64 * 1024 * 1024 };
/** One more than the cores, so that none idles while the oldest search is waited for. */
const SEARCHES_MAX = Math.min(availableParallelism(), 4) + 1;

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
      : [[open(workspace, top)]];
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

function open(workspace: Workspace, located: string): Source & { size: number } {
  return { label: `${workspace.nameOf(located)}:`, ...openFile(workspace, located) };
}

async function* opened(
  workspace: Workspace,
  entries: AsyncIterable<Entry>,
  onUnread: () => void,
): AsyncGenerator<Source[]> {
  const batch: Source[] = [];
  let bytes = 0;
  try {
    for await (const { located, kind } of entries) {
      if (kind === "unreadable") onUnread();
      if (kind !== "file") continue;
      try {
        const source = open(workspace, located);
        batch.push(source);
        bytes += source.size;
      } catch {
        onUnread();
      }
      if (batch.length < BATCH.files && bytes < BATCH.bytes) continue;
      bytes = 0;
      yield batch.splice(0);
    }
    if (batch.length > 0) yield batch.splice(0);
  } finally {
    for (const { fd } of batch) closeSync(fd);
  }
}
