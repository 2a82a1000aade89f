import { RESULT_BYTES_MAX } from "./limits.ts";

/** Joins the two ends of a long text, and says how much lay between them. */
export function joinEnds(head: Uint8Array, tail: Uint8Array, sizeBytes: number): string {
  const decoder = new TextDecoder();
  const skipped = sizeBytes - head.length - tail.length;
  return `${decoder.decode(head)}\n[… ${skipped} of ${sizeBytes} bytes left out …]\n${decoder.decode(tail)}`;
}

/** The text, or its start and end: errors tend to come last. */
export function excerpt(text: string, bytesMax: number = RESULT_BYTES_MAX): string {
  if (Buffer.byteLength(text) <= bytesMax) return text;
  const bytes = Buffer.from(text);
  const half = Math.floor(bytesMax / 2);
  return joinEnds(bytes.subarray(0, half), bytes.subarray(-half), bytes.length);
}
