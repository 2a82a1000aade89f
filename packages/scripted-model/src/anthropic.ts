import { z } from "zod";
import { emptyMessage, event, type Format, type Message, pieces, streaming } from "./format.ts";
import { checkThinking } from "./thinking.ts";

const toolName = z.string().regex(/^[\w-]{1,128}$/);
const callId = z.string().regex(/^[\w-]+$/);
const unsupported = z.undefined("this API version does not support it").optional();
const text = z.object({ type: z.literal("text"), text: z.string().regex(/\S/, "must not be blank") });

/** Content is a list of blocks, or a string that stands for one text block. */
function blocks<Block extends z.ZodType>(block: Block): z.ZodType<z.output<Block>[]> {
  return z.preprocess(
    (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content),
    z.array(block).min(1),
  );
}

const userBlock = z.discriminatedUnion("type", [
  text,
  z.object({
    type: z.literal("tool_result"),
    tool_use_id: callId,
    content: z.union([z.string(), z.array(text)]).default(""),
    is_error: z.boolean().default(false),
  }),
]);

const assistantBlock = z.discriminatedUnion("type", [
  text,
  z.object({ type: z.literal("tool_use"), id: callId, name: toolName, input: z.looseObject({}) }),
  z.object({ type: z.literal("thinking"), thinking: z.string(), signature: z.string().min(1) }),
  z.object({ type: z.literal("redacted_thinking"), data: z.string().min(1) }),
]);

const message = z.discriminatedUnion("role", [
  z.object({ role: z.literal("user"), content: blocks(userBlock) }),
  z.object({ role: z.literal("assistant"), content: blocks(assistantBlock) }),
]);

const inputSchema = z.looseObject({
  type: z.literal("object"),
  ...{ oneOf: unsupported, anyOf: unsupported, allOf: unsupported },
});

const request = z.object({
  model: z.string().min(1),
  max_tokens: z.int().positive(),
  stream: streaming,
  temperature: unsupported,
  top_p: unsupported,
  top_k: unsupported,
  tool_choice: z.object({ type: z.enum(["auto", "none"], "a call cannot be forced") }).optional(),
  thinking: z.object({ type: z.literal("adaptive", "it cannot be turned off or given a budget") }).optional(),
  system: blocks(text).default([]),
  tools: z.array(z.looseObject({ name: toolName, input_schema: inputSchema })).default([]),
  messages: z.array(message).min(1),
});

function readMessage({ role, content }: z.output<typeof message>): Message {
  const read: Message = emptyMessage(role);
  for (const block of content) {
    if (block.type === "text") read.texts.push(block.text);
    if (block.type === "thinking") read.reasoning.push(block.thinking);
    if (block.type === "tool_use")
      read.calls.push({ id: block.id, tool: block.name, arguments: block.input });
    if (block.type !== "tool_result") continue;
    if (read.texts.length > 0) throw new Error("Tool results must come ahead of any text.");
    const { tool_use_id: id, content: said, is_error: isError } = block;
    read.results.push({
      id,
      isError,
      text: typeof said === "string" ? said : said.map((part) => part.text).join(""),
    });
  }
  return read;
}

/** Counts in the request's own structure, and not in schemas or arguments. */
function breakpointsIn(part: unknown): number {
  if (Array.isArray(part)) return part.reduce((sum, inner) => sum + breakpointsIn(inner), 0);
  if (typeof part !== "object" || part === null) return 0;
  const { cache_control, system, tools, messages, content } = part as Record<string, unknown>;
  return (cache_control ? 1 : 0) + breakpointsIn([system, tools, messages, content]);
}

const STOPS = { length: "max_tokens", refusal: "refusal", context: "model_context_window_exceeded" };

const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

function error(status: number, message: string, details?: object): object {
  const type = ERROR_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error");
  return { type: "error", error: { type, message, details } };
}

export const anthropic: Format = {
  read(body) {
    const { model, max_tokens, system, tools, messages } = request.parse(body);
    if (breakpointsIn(body) > 4) throw new Error("At most 4 blocks may have cache_control.");
    const read = messages.map(readMessage);
    const ids = read.flatMap(({ calls }) => calls.map(({ id }) => id));
    if (new Set(ids).size < ids.length) throw new Error("Tool call ids must be unique.");
    return {
      model,
      system: system.map((block) => block.text).join("\n\n"),
      tools: tools.map(({ name }) => name),
      messages: read,
      outputTokensMax: max_tokens,
      wantsUsage: true,
      seal: checkThinking({ model, system, tools, messages }),
    };
  },

  stream({ id, reasoning, text, calls, stop, usage }, { model, seal }) {
    const parts: { opening: object; deltas: object[] }[] = calls.map((call) => ({
      opening: { type: "tool_use", id: call.id, name: call.tool, input: {} },
      deltas: pieces(call.json).map((partial_json) => ({ type: "input_json_delta", partial_json })),
    }));
    if (text)
      parts.unshift({
        opening: { type: "text", text: "" },
        deltas: pieces(text).map((piece) => ({ type: "text_delta", text: piece })),
      });
    if (reasoning !== undefined)
      parts.unshift({
        opening: { type: "thinking", thinking: "", signature: "" },
        deltas: [
          ...pieces(reasoning).map((thinking) => ({ type: "thinking_delta", thinking })),
          { type: "signature_delta", signature: seal?.(reasoning) },
        ],
      });
    const input = {
      input_tokens: usage.inputTokens - usage.cacheReadTokens - usage.cacheWriteTokens,
      cache_read_input_tokens: usage.cacheReadTokens,
      cache_creation_input_tokens: usage.cacheWriteTokens,
    };
    const opening = { id, type: "message", role: "assistant", model, content: [], stop_reason: null };
    const stop_reason = stop ? STOPS[stop] : calls.length > 0 ? "tool_use" : "end_turn";
    return {
      content: [
        event("message_start", {
          message: { ...opening, usage: { ...input, output_tokens: 0 } },
        }),
        ...parts.flatMap((part, index) => [
          event("content_block_start", { index, content_block: part.opening }),
          ...part.deltas.map((delta) => event("content_block_delta", { index, delta })),
          event("content_block_stop", { index }),
        ]),
      ],
      ending: [
        event("message_delta", {
          delta: { stop_reason, stop_sequence: null },
          usage: { ...input, output_tokens: usage.outputTokens },
        }),
        event("message_stop"),
      ],
    };
  },

  error,
  refusals: {
    billing: () => ({
      status: 429,
      body: error(429, "The spending limit was reached.", { error_code: "enforced_spend_limit_reached" }),
    }),
    overflow: () => ({
      status: 400,
      body: error(400, "prompt is too long: 1000001 tokens > 1000000 maximum"),
    }),
  },
  streamError: event("error", error(529, "Overloaded")),
};
