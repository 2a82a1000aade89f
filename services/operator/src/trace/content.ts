import type { CallState, RunState } from "@watchbill/journal";
import type { Span } from "@watchbill/platform";
import { type Block, excerpt } from "@watchbill/protocol";

// What spans hold only on request, in the shapes of the GenAI conventions.

type Attributes = Span["attributes"];
interface Message {
  role: string;
  blocks: Pick<Block, "kind">[];
}

/** For each attribute. Its texts are cut, and not its JSON, so that it still parses. */
const TEXT_BYTES_MAX = 16 * 1024;
const PARTS_MAX = 32;
const NAME_BYTES_MAX = 128;

function partOf({ kind }: Pick<Block, "kind">, bytesMax: number): object {
  const cut = (text = ""): string => excerpt(text, bytesMax);
  const short = (text: string): string => excerpt(text, NAME_BYTES_MAX);
  switch (kind.case) {
    case "toolUse": {
      const { id, name, arguments: given } = kind.value;
      return { type: "tool_call", id: short(id), name: short(name), arguments: cut(given) };
    }
    case "toolResult":
      return { type: "tool_call_response", id: short(kind.value.id), response: cut(kind.value.text) };
    case "reasoning":
      return { type: "reasoning", content: cut(kind.value.text) };
    default:
      return { type: "text", content: cut(kind.value) };
  }
}

function asJson(messages: Message[], finishReason?: string): string {
  const kept = new Set(messages.flatMap(({ blocks }) => blocks).slice(-PARTS_MAX));
  return JSON.stringify(
    messages.flatMap(({ role, blocks }) => {
      const parts = blocks
        .filter((one) => kept.has(one))
        .map((one) => partOf(one, TEXT_BYTES_MAX / kept.size));
      return parts.length > 0 ? [{ role, parts, finish_reason: finishReason }] : [];
    }),
  );
}

/** The input is what is new since the last reply, or a long run would repeat itself in every span. */
export function chatContent({ transcript }: RunState, blocks: Block[], finishReason: string): Attributes {
  const fresh = transcript.slice(transcript.findLastIndex(({ role }) => role === "assistant") + 1);
  return {
    "gen_ai.input.messages": asJson(fresh),
    "gen_ai.output.messages": asJson([{ role: "assistant", blocks }], finishReason),
  };
}

export function agentContent({ started, briefed }: RunState, text: string, finishReason: string): Attributes {
  const answer: Message = { role: "assistant", blocks: [{ kind: { case: "text", value: text } }] };
  return {
    "gen_ai.system_instructions":
      briefed && JSON.stringify([{ type: "text", content: excerpt(briefed.system, TEXT_BYTES_MAX) }]),
    "gen_ai.input.messages": asJson(started.messages),
    "gen_ai.output.messages": asJson([answer], finishReason),
  };
}

export function toolContent({ use }: CallState, result: string): Attributes {
  return {
    "gen_ai.tool.call.arguments": excerpt(use.arguments, TEXT_BYTES_MAX),
    "gen_ai.tool.call.result": excerpt(result, TEXT_BYTES_MAX),
  };
}
