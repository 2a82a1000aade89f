import { closeSync } from "node:fs";
import { Effect, joinEnds, RESULT_BYTES_MAX } from "@watchbill/protocol";
import { z } from "zod";
import { PAGE_BYTES } from "../output/capture.ts";
import { type OpenFile, openFile, requireText } from "../workspace/hold.ts";
import { bytesAt, NEWLINE, passLines, seekLine } from "../workspace/lines.ts";
import { refusal } from "../workspace/refusal.ts";
import { countSchema, defineTool, pathSchema, type ToolOutput } from "./tool.ts";

export const read = defineTool({
  name: "read",
  description:
    "Read a text file in the workspace. Of a long file you get both ends; ask for lines to see more.",
  effect: Effect.READ,
  input: z
    .strictObject({
      path: pathSchema.describe("Relative to the workspace."),
      start: countSchema.optional().describe("The first line to return, counting from 1."),
      end: countSchema.optional().describe("The last line to return."),
    })
    .refine(({ start = 1, end = start }) => end >= start, "end must not be less than start"),
  async run({ path, start, end }, { workspace, signal }) {
    const file = openFile(workspace, workspace.locate(path));
    try {
      if (start === undefined && end === undefined) return whole(file, path);
      return await readLines(file, path, { first: start ?? 1, last: end ?? Infinity, signal });
    } finally {
      closeSync(file.fd);
    }
  },
});

/** As many of these lines as fit in a result, and how to go on. */
export async function readLines(
  file: OpenFile,
  name: string,
  { first, last, signal }: { first: number; last: number; signal: AbortSignal },
): Promise<string> {
  const found = await seekLine(file, first, signal);
  if ("lineCount" in found) throw refusal(name, `ends at line ${found.lineCount}. Use a lower start.`);
  return page(file, name, { offset: found.offset, first, last });
}

function whole(file: OpenFile, path: string): string | ToolOutput {
  const bytes = bytesAt(file, 0, RESULT_BYTES_MAX);
  requireText(bytes, path);
  if (file.size <= RESULT_BYTES_MAX) return bytes.toString();
  const half = PAGE_BYTES / 2;
  const { lines, end } = passLines(bytes.subarray(0, half), Infinity);
  const tail = bytesAt(file, file.size - half, half);
  const ends = joinEnds(
    bytes.subarray(0, end || half),
    tail.subarray(tail.subarray(0, -1).indexOf(NEWLINE) + 1),
    file.size,
  );
  const text = `${ends}\n[To see what was left out, read with start=${lines + 1}, or search with grep.]`;
  return { text, isError: false, interrupted: false, sizeBytes: file.size };
}

function page(file: OpenFile, path: string, range: { offset: number; first: number; last: number }): string {
  const bytes = bytesAt(file, range.offset, PAGE_BYTES);
  const wanted = range.last - range.first + 1;
  const { lines, end } = passLines(bytes, wanted);
  const upTo = (length: number): string => {
    requireText(bytes.subarray(0, length), path);
    return bytes.toString("utf8", 0, length);
  };
  if (lines === wanted) return upTo(end);
  if (range.offset + bytes.length >= file.size) return upTo(bytes.length);
  if (lines > 0)
    return `${upTo(end)}[The file has ${file.size} bytes. Read on with start=${range.first + lines}.]`;
  const remedy = `Use bash, such as cut -c, for the rest of it, or read on with start=${range.first + 1}.`;
  return `${upTo(bytes.length)}\n[Line ${range.first} is cut after ${bytes.length} bytes. ${remedy}]`;
}
