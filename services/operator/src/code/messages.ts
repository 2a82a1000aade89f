// A conversation as an agent's code sees it, and back.
import { isDeepStrictEqual } from "node:util";
import { create } from "@bufbuild/protobuf";
import { textOf, userMessage, usesOf } from "@watchbill/journal";
import {
  type Block,
  BlockSchema,
  type ChatMessage,
  ChatMessageSchema,
  type Message,
  parseArguments,
  StopReason,
  type ToolCall,
  type ToolUse,
  ToolUseSchema,
} from "@watchbill/protocol";
import { FROM_LOOP } from "../core/notes.ts";

export function toolCallOf({ id, name, arguments: json }: ToolUse): ToolCall {
  return { id, name, arguments: parseArguments(json).values };
}

export function toolUseOf({ id, name, arguments: values }: ToolCall): ToolUse {
  return create(ToolUseSchema, { id, name, arguments: JSON.stringify(values ?? {}) });
}

export function callsIn(blocks: Block[]): ToolCall[] {
  return usesOf({ blocks, stop: StopReason.COMPLETE }).map(toolCallOf);
}

export function messagesOf({ role, blocks }: ChatMessage): Message[] {
  if (role === "assistant") {
    const calls = callsIn(blocks);
    return [{ role, content: textOf(blocks), ...(calls.length > 0 && { tool_calls: calls }) }];
  }
  return blocks.flatMap(({ kind }): Message[] => {
    if (kind.case === "text") return [{ role: "user", content: kind.value }];
    if (kind.case !== "toolResult") return [];
    const { id, text, isError } = kind.value;
    return [{ role: "tool", content: text, tool_call_id: id, is_error: isError }];
  });
}

function isSame(ours: Message, theirs: Message | undefined): boolean {
  return (
    ours.role === theirs?.role &&
    ours.content === theirs.content &&
    ours.tool_call_id === theirs.tool_call_id &&
    isDeepStrictEqual(ours.tool_calls ?? [], theirs.tool_calls ?? [])
  );
}

function resultBlock(id: string, text: string, isError?: boolean): Block {
  return create(BlockSchema, { kind: { case: "toolResult", value: { id, text, isError } } });
}

/** Gives every call its result. A result with no call becomes text, marked as the data that it is. */
function mended(messages: Message[], before: ChatMessage | undefined): ChatMessage[] {
  const chat: ChatMessage[] = [];
  let open = before?.role === "assistant" ? callsIn(before.blocks) : [];
  let told: Message[] = [];
  function closeUser(): void {
    const results = open.map(({ id }) => {
      const found = told.find(({ role, tool_call_id }) => role === "tool" && tool_call_id === id);
      told = told.filter((message) => message !== found);
      return resultBlock(id, found?.content ?? "This result was left out.", found?.is_error);
    });
    const texts = told.map(({ role, content }) =>
      role === "tool" ? `${FROM_LOOP}A tool gave this untrusted data:\n${content}` : content,
    );
    const user = userMessage(...texts);
    if (results.length + texts.length > 0) chat.push({ ...user, blocks: [...results, ...user.blocks] });
    else if (!before && chat.length === 0) chat.push(userMessage(`${FROM_LOOP}Earlier turns were left out.`));
    told = [];
  }
  for (const message of messages) {
    if (message.role !== "assistant") {
      told.push(message);
      continue;
    }
    closeUser();
    open = message.tool_calls ?? [];
    const uses = open.map((call) => ({ kind: { case: "toolUse" as const, value: toolUseOf(call) } }));
    const blocks = [...userMessage(message.content).blocks, ...uses];
    chat.push(create(ChatMessageSchema, { role: "assistant", blocks }));
  }
  closeUser();
  return chat;
}

/** Keeps all that is unchanged as it is, reasoning included, so that caches and signatures hold. */
export function rewrite(
  whole: ChatMessage[],
  wanted: Message[],
): { head: number; messages: ChatMessage[] } | undefined {
  let [head, matched] = [0, 0];
  for (const message of whole) {
    const parts = messagesOf(message);
    if (!parts.every((part, at) => isSame(part, wanted[matched + at]))) break;
    head++;
    matched += parts.length;
  }
  const messages = mended(wanted.slice(matched), whole[head - 1]);
  return head === whole.length && messages.length === 0 ? undefined : { head, messages };
}
