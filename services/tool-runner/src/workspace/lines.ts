import { read, readSync } from "node:fs";
import { promisify } from "node:util";
import type { OpenFile } from "./hold.ts";

export const NEWLINE = 0x0a;
const CHUNK_BYTES = 256 * 1024;
const readAsync = promisify(read);

/** Up to `length` bytes. For amounts that are too small to be worth a hop to the thread pool. */
export function bytesAt({ fd, size }: OpenFile, offset: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(length, size - offset)));
  return bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, offset));
}

/** Passes up to `linesMax` whole lines, and says how many there were and where they end. */
export function passLines(bytes: Buffer, linesMax: number): { lines: number; end: number } {
  let lines = 0;
  let end = 0;
  for (; lines < linesMax; lines++) {
    const newline = bytes.indexOf(NEWLINE, end);
    if (newline < 0) break;
    end = newline + 1;
  }
  return { lines, end };
}

/** Where a line starts, found in flat memory; or, if the file is shorter, how many lines it has. */
export async function seekLine(
  file: OpenFile,
  line: number,
  signal: AbortSignal,
): Promise<{ offset: number } | { lineCount: number }> {
  if (line === 1) return { offset: 0 };
  const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, file.size));
  let passed = 0;
  let unfinished = false;
  for (let position = 0; position < file.size; ) {
    signal.throwIfAborted();
    const { bytesRead } = await readAsync(file.fd, chunk, 0, chunk.length, position);
    if (bytesRead === 0) break;
    const { lines, end } = passLines(chunk.subarray(0, bytesRead), line - 1 - passed);
    passed += lines;
    if (passed === line - 1 && position + end < file.size) return { offset: position + end };
    unfinished = end < bytesRead;
    position += bytesRead;
  }
  return { lineCount: passed + Number(unfinished) };
}
