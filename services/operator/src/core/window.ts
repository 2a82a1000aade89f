import { type EntryInit, owedResults, type RunState } from "@watchbill/journal";
import { type Block, type ChatMessage, excerpt, type Folded } from "@watchbill/protocol";
import { digestOf } from "./notes.ts";
import { bytesIn, nextRequest } from "./size.ts";
import type { Terms } from "./terms.ts";

/** On the cautious side for prose. If a request overflows all the same, the run's room shrinks. */
const BYTES_PER_TOKEN = 3;
const RESULT_BYTES_MIN = 256;
/** More than the note that marks a cut, so that cutting always gains something. */
const CUT_BYTES_MIN = 128;
const DIGEST_BYTES_MAX = 32 * 1024;

export function estimateTokens(run: RunState): number {
  const { tokens, bytes } = nextRequest(run);
  return tokens + bytes / BYTES_PER_TOKEN;
}

function resultBytes({ kind }: Block): number {
  return kind.case === "toolResult" ? Buffer.byteLength(kind.value.text) : 0;
}

/** The largest size for any one result at which all fit. Small ones leave their share to the rest. */
function fairSize(sizes: number[], totalBytes: number): number {
  let left = totalBytes;
  for (const [at, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - at));
    if (size > share) return Math.max(RESULT_BYTES_MIN, share - CUT_BYTES_MIN);
    left -= size;
  }
  return Number.POSITIVE_INFINITY;
}

function shortened(message: ChatMessage, totalBytes: number): ChatMessage | undefined {
  const bytesMax = fairSize(message.blocks.map(resultBytes), totalBytes);
  const isLong = (block: Block): boolean => resultBytes(block) > bytesMax + CUT_BYTES_MIN;
  const cut = (block: Block): Block => {
    const { kind } = block;
    if (kind.case !== "toolResult" || !isLong(block)) return block;
    return {
      ...block,
      kind: { ...kind, value: { ...kind.value, text: excerpt(kind.value.text, bytesMax) } },
    };
  };
  return message.blocks.some(isLong) ? { ...message, blocks: message.blocks.map(cut) } : undefined;
}

/** Where the part that is kept begins: always at a reply, so that no call is parted from its result. */
function tailStart(whole: ChatMessage[], fits: { messages: number; bytes: number }): number | undefined {
  const first = whole.findIndex(({ role }, at) => at > 0 && role === "assistant");
  let start: number | undefined;
  let bytes = 0;
  for (let at = whole.length - 1; first > 0 && at > first; at--) {
    bytes += bytesIn(whole.slice(at, at + 1));
    if (start && (whole.length - at > fits.messages || bytes > fits.bytes)) break;
    if (whole[at]?.role === "assistant") start = at;
  }
  return start;
}

/** The run's request stays whole, and in its place between the notes on what came before and after it. */
function foldBefore(
  whole: ChatMessage[],
  { start, requestAt, digestBytes }: { start: number; requestAt: number; digestBytes: number },
): Pick<Folded, "head" | "messages" | "requestAt"> {
  if (requestAt === 0) return { head: 1, messages: [digestOf(whole.slice(1, start), digestBytes)] };
  const before = digestOf(whole.slice(0, Math.min(start, requestAt)), digestBytes / 2);
  if (start <= requestAt) return { head: 0, messages: [before], requestAt: requestAt - start + 1 };
  const request = { ...before, blocks: [...before.blocks, ...(whole[requestAt]?.blocks ?? [])] };
  const after = digestOf(whole.slice(requestAt + 1, start), digestBytes / 2);
  return { head: 0, messages: after.blocks.length > 0 ? [request, after] : [request], requestAt: 0 };
}

/**
 * The next change that the conversation needs to fit, if it needs one and one can be made. A fold keeps half
 * the window, so that many turns pass before the prompt cache is lost again.
 */
export function refit(
  run: RunState,
  { agent, contextTokens, outputTokensMax }: Terms,
): EntryInit | undefined {
  const room = Math.min(contextTokens - outputTokensMax, run.roomTokens ?? contextTokens);
  const window = run.code.window || agent.window || Number.POSITIVE_INFINITY;
  const excessBytes = (estimateTokens(run) - room) * BYTES_PER_TOKEN;
  const owed = owedResults(run);
  if (excessBytes <= 0 && run.transcript.length + owed.length <= window) return undefined;

  const whole = [...run.transcript, ...owed];
  const spareBytes =
    room * BYTES_PER_TOKEN -
    (run.briefed?.sizeBytes ?? 0) -
    bytesIn(whole.slice(run.requestAt, run.requestAt + 1));
  const start = tailStart(whole, { messages: window / 2, bytes: spareBytes / 2 });

  const newest = whole.at(-1);
  const fittingBytes =
    (newest?.blocks.reduce((sum, block) => sum + resultBytes(block), 0) ?? 0) - excessBytes;
  // While there are old turns to fold, the newest results are owed half the room.
  const cut = newest && shortened(newest, start ? Math.max(fittingBytes, spareBytes / 2) : fittingBytes);
  if (cut) return { case: "folded", value: { head: whole.length - 1, messages: [cut] } };
  if (!start) return undefined;

  const digestBytes = Math.max(4 * RESULT_BYTES_MIN, Math.min(DIGEST_BYTES_MAX, spareBytes / 4));
  const change = foldBefore(whole, { start, requestAt: run.requestAt, digestBytes });
  return { case: "folded", value: { ...change, tail: whole.length - start } };
}
