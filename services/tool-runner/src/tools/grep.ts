import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync } from "node:fs";
import { Effect, Fault, messageOf } from "@watchbill/protocol";
import { z } from "zod";
import { Capture } from "../output/capture.ts";
import { isFolder, openFile } from "../workspace/hold.ts";
import { inBatches, walk } from "../workspace/walk.ts";
import { captured, defineTool, pathSchema } from "./tool.ts";

const BATCH_FILES = 256;
const FIRST_FD = 3;
const FLAGS = [
  ["--no-config", "--with-filename", "--line-number", "--no-heading", "--color=never"],
  ["--max-columns=1000", "--max-columns-preview"],
  // With more threads, ripgrep holds all of a file's matches in memory.
  ["--threads=1", "--no-mmap"],
].flat();

interface Source {
  name: string;
  fd: number;
}

export const grep = defineTool({
  name: "grep",
  description: "Search the workspace's files for a regular expression. Gives path:line:text for each match.",
  effect: Effect.READ,
  spawns: true,
  input: z.strictObject({
    pattern: z
      .string()
      .min(1)
      .max(8192)
      .refine((pattern) => !pattern.includes("\0"), "Write a NUL as \\x00")
      .describe("In ripgrep's syntax. Start with (?i) to ignore case."),
    path: pathSchema.default(".").describe("A file or folder, relative to the workspace."),
  }),
  async run({ pattern, path }, context) {
    const { workspace, signal } = context;
    const top = workspace.locate(path);
    const query = { program: await context.ripgrep(), pattern, found: new Capture(), signal };
    const open = (located: string): Source => ({
      name: workspace.nameOf(located),
      fd: openFile(workspace, located).fd,
    });
    if (!isFolder(workspace, top)) {
      await search([open(top)], query);
      return captured(query.found, "No matches.");
    }
    let unread = 0;
    for await (const batch of inBatches(walk(workspace, top, { depthMax: Infinity, signal }), BATCH_FILES)) {
      const sources: Source[] = [];
      for (const { located, kind } of batch) {
        try {
          if (kind === "file") sources.push(open(located));
          if (kind === "unreadable") unread++;
        } catch {
          unread++;
        }
      }
      if (sources.length > 0) await search(sources, query);
    }
    const note = unread > 0 ? `\n[Files or folders that could not be read: ${unread}.]` : "";
    return captured(query.found, "No matches.", note);
  },
});

/** Ripgrep gets open files, which this closes. Given paths, it could be led out by a link swapped in meanwhile. */
async function search(
  sources: Source[],
  query: { program: string; pattern: string; found: Capture; signal: AbortSignal },
): Promise<void> {
  try {
    const paths = sources.map((_, index) => `/dev/fd/${FIRST_FD + index}`);
    const child = spawn(query.program, [...FLAGS, `--regexp=${query.pattern}`, ...paths], {
      env: {},
      stdio: ["ignore", "pipe", "pipe", ...sources.map(({ fd }) => fd)],
      signal: query.signal,
    });
    const complaint = new Capture();
    child.stderr?.on("data", (chunk) => complaint.add(chunk));
    child.stdout?.setEncoding("utf8").on("data", withNames(sources, query.found));
    const [exitCode] = await once(child, "close").catch((error) => {
      query.signal.throwIfAborted();
      throw new Fault("UNAVAILABLE", `${messageOf(error)}. Check that ripgrep is installed.`);
    });
    if (exitCode !== 0 && exitCode !== 1) {
      throw new Fault("INVALID_REQUEST", `The search failed. Check the pattern.\n${complaint.text}`);
    }
  } finally {
    for (const { fd } of sources) closeSync(fd);
  }
}

/** Passes on whole lines, with each file's name in place of its descriptor. */
function withNames(sources: Source[], found: Capture): (chunk: string) => void {
  let partial = "";
  return (chunk) => {
    const lines = (partial + chunk).split("\n");
    partial = lines.pop() ?? "";
    found.addLines(
      lines.map((line) =>
        line.replace(/^\/dev\/fd\/(\d+)/, (path, fd) => sources[Number(fd) - FIRST_FD]?.name ?? path),
      ),
    );
  };
}
