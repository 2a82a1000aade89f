import { create } from "@bufbuild/protobuf";
import { digestOf } from "@watchbill/platform";
import {
  type Block,
  type ChatMessage,
  ChatMessageSchema,
  type Folded,
  type Prompted,
  type Replied,
  StopReason,
  type ToolUse,
} from "@watchbill/protocol";
import { type RunState, turnCalls } from "./state.ts";

/** A cycle of up to this many turns is noticed. */
const CYCLE_TURNS_MAX = 3;

export function textOf(blocks: Block[]): string {
  return blocks.map(({ kind }) => (kind.case === "text" ? kind.value : "")).join("");
}

export function reasoningOf(blocks: Block[]): string {
  return blocks.map(({ kind }) => (kind.case === "reasoning" ? kind.value.text : "")).join("");
}

/** The calls that a reply asks for. One that was cut off or refused runs nothing. */
export function usesOf({ blocks, stop }: Pick<Replied, "blocks" | "stop">): ToolUse[] {
  if (stop !== StopReason.COMPLETE) return [];
  return blocks.flatMap(({ kind }) => (kind.case === "toolUse" ? [kind.value] : []));
}

export function userMessage(...texts: string[]): ChatMessage {
  const blocks = texts.map((value) => ({ kind: { case: "text" as const, value } }));
  return create(ChatMessageSchema, { role: "user", blocks });
}

/** A signature covers all that came before it, so a provider refuses it once any of that has changed. */
export function unsigned(messages: ChatMessage[]): ChatMessage[] {
  const isSigned = ({ kind }: Block): boolean =>
    kind.case === "reasoning" && (kind.value.signature !== "" || kind.value.redacted !== "");
  return messages.map((message) => ({
    ...message,
    blocks: message.blocks.filter((block) => !isSigned(block)),
  }));
}

/** For a conversation that passes to another model. */
export function withoutReasoning(messages: ChatMessage[]): ChatMessage[] {
  return messages.map((message) => ({
    ...message,
    blocks: message.blocks.filter(({ kind }) => kind.case !== "reasoning"),
  }));
}

/** The results that the transcript still owes its last reply: one message, or none. */
export function owedResults(run: RunState): ChatMessage[] {
  const results = [
    ...turnCalls(run).map(({ use, outcome }) => ({
      id: use.id,
      text: outcome?.text,
      isError: outcome?.isError,
    })),
    ...(run.held ?? []).map(({ id }) => ({ id, text: "This call was not run.", isError: true })),
  ];
  if (run.paired || results.length === 0) return [];
  const blocks = results.map((value) => ({ kind: { case: "toolResult" as const, value } }));
  return [create(ChatMessageSchema, { role: "user", blocks })];
}

function fingerprintOf(run: RunState): string | undefined {
  const calls = turnCalls(run).map(({ use, outcome }) => `${use.name}\0${use.arguments}\0${outcome?.text}`);
  return calls.length > 0 ? digestOf(calls.join("\0")) : undefined;
}

/** How many turns in a row, this one included, have only repeated a recent turn's calls and results. */
export function staleTurns(run: RunState, fingerprint = fingerprintOf(run)): number {
  return fingerprint && run.steering.length === 0 && run.recent.includes(fingerprint) ? run.stale + 1 : 0;
}

export function closeTurn(run: RunState, { note, repair }: Prompted): void {
  const told = userMessage(...run.steering, ...(note ? [note] : []));
  const blocks = [...(owedResults(run)[0]?.blocks ?? []), ...told.blocks];
  if (blocks.length > 0) run.transcript.push({ ...told, blocks });

  // A model call that is tried again closes no turn.
  if (run.stop !== StopReason.UNSPECIFIED) {
    const fingerprint = fingerprintOf(run);
    run.stale = staleTurns(run, fingerprint);
    if (fingerprint) run.recent = [fingerprint, ...run.recent].slice(0, CYCLE_TURNS_MAX);
    run.repairs = repair ? run.repairs + 1 : 0;
  }
  run.calls = [];
  run.steering = [];
  run.stop = StopReason.UNSPECIFIED;
  run.held = undefined;
  run.paired = false;
}

export function splice(run: RunState, { head, messages, tail, requestAt }: Folded): void {
  const whole = [...run.transcript, ...owedResults(run)];
  run.transcript = [...whole.slice(0, head), ...messages, ...unsigned(whole.slice(whole.length - tail))];
  run.requestAt = requestAt ?? (head > run.requestAt ? run.requestAt : 0);
  run.paired = true;
  if (head < (run.counted?.messages ?? 0)) run.counted = undefined;
}
