import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync } from "node:fs";
import { PassThrough } from "node:stream";
import { Fault, messageOf } from "@watchbill/protocol";
import { z } from "zod";
import { Capture } from "../output/capture.ts";

const FIRST_FD = 3;
/** How far a search may run ahead of the one whose matches are being taken. */
const AHEAD_BYTES = 1024 * 1024;
const FLAGS = [
  [
    "--no-config",
    "--with-filename",
    "--line-number",
    "--no-heading",
    "--color=never",
    "--max-columns-preview",
  ],
  // With more threads, ripgrep holds all of a file's matches in memory.
  ["--threads=1", "--no-mmap"],
].flat();

export const patternSchema = z
  .string()
  .min(1)
  .max(8192)
  .refine((pattern) => !pattern.includes("\0"), "Write a NUL as \\x00");

export interface Source {
  /** What comes before the number of each line. */
  label: string;
  fd: number;
}

export interface Query {
  program: string;
  pattern: string;
  lineBytesMax: number;
  signal: AbortSignal;
}

/** Passes on a search's matches, and settles when it has ended. */
export type Search = (found: Capture) => Promise<void>;

/** Ripgrep gets open files, which this closes. Given paths, it could be led out by a link swapped in meanwhile. */
export function startSearch(sources: Source[], { program, pattern, lineBytesMax, signal }: Query): Search {
  try {
    const paths = sources.map((_, index) => `/dev/fd/${FIRST_FD + index}`);
    const child = spawn(
      program,
      [...FLAGS, `--max-columns=${lineBytesMax}`, `--regexp=${pattern}`, ...paths],
      {
        env: {},
        stdio: ["ignore", "pipe", "pipe", ...sources.map(({ fd }) => fd)],
        signal,
      },
    );
    const complaint = new Capture();
    child.stderr?.on("data", (chunk) => complaint.add(chunk));
    const matches = new PassThrough({ encoding: "utf8", writableHighWaterMark: AHEAD_BYTES });
    child.stdout?.pipe(matches);
    const ended = once(child, "close").then(
      ([exitCode]) =>
        exitCode === 0 || exitCode === 1
          ? undefined
          : new Fault("INVALID_REQUEST", `The search failed. Check the pattern.\n${complaint.text}`),
      (error) => {
        child.stdout?.destroy();
        matches.end();
        return new Fault("UNAVAILABLE", `${messageOf(error)}. Check that ripgrep is installed.`);
      },
    );
    return async (found) => {
      let partial = "";
      for await (const chunk of matches) {
        const text = partial + chunk;
        const end = text.lastIndexOf("\n") + 1;
        found.add(Buffer.from(labelled(text.slice(0, end), sources)));
        partial = text.slice(end);
      }
      const fault = await ended;
      signal.throwIfAborted();
      if (fault) throw fault;
    };
  } finally {
    for (const { fd } of sources) closeSync(fd);
  }
}

function labelled(lines: string, sources: Source[]): string {
  const label = (_: string, fd: string): string => `\n${sources[Number(fd) - FIRST_FD]?.label}`;
  return `\n${lines}`.replace(/\n\/dev\/fd\/(\d+):/g, label).slice(1);
}
