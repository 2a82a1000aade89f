import { owedResults, type RunState } from "@watchbill/journal";
import type { Block, ChatMessage } from "@watchbill/protocol";

/** What providers add around a request's tools, and around each block. */
const REQUEST_TOKENS = 512;
const BLOCK_BYTES = 32;

function sizeOf({ kind }: Block): number {
  const texts = kind.case === "text" ? [kind.value] : Object.values(kind.value ?? {});
  return texts.reduce(
    (sum: number, text) => sum + (typeof text === "string" ? Buffer.byteLength(text) : 0),
    BLOCK_BYTES,
  );
}

export function bytesIn(messages: ChatMessage[]): number {
  return messages.flatMap(({ blocks }) => blocks).reduce((sum, block) => sum + sizeOf(block), 0);
}

/** The next request: the tokens that the provider has counted, and the bytes that it has not seen yet. */
export function nextRequest(run: RunState, note = ""): { tokens: number; bytes: number } {
  const { tokens = REQUEST_TOKENS, messages = 0 } = run.counted ?? {};
  const told = [...run.steering, note].reduce((sum, text) => sum + BLOCK_BYTES + Buffer.byteLength(text), 0);
  const briefing = run.counted ? 0 : (run.briefed?.sizeBytes ?? 0);
  return {
    tokens,
    bytes: briefing + bytesIn([...run.transcript.slice(messages), ...owedResults(run)]) + told,
  };
}
