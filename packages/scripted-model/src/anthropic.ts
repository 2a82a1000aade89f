import { z } from "zod";
import { type Format, type Message, pieces, streaming } from "./format.ts";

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

const request = z.object({
  model: z.string().min(1),
  max_tokens: z.int().positive(),
  stream: streaming,
  temperature: unsupported,
  top_p: unsupported,
  top_k: unsupported,
  system: blocks(text).default([]),
  tools: z
    .array(z.object({ name: toolName, input_schema: z.object({ type: z.literal("object") }) }))
    .default([]),
  messages: z.array(message).min(1),
});

function readMessage({ role, content }: z.output<typeof message>): Message {
  const read: Message = { role, texts: [], calls: [], results: [] };
  for (const block of content) {
    if (block.type === "text") read.texts.push(block.text);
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

function event(type: string, fields: object = {}): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
}

const STOPS = { length: "max_tokens", refusal: "refusal" };

const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

export const anthropic: Format = {
  read(body) {
    const { model, max_tokens, system, tools, messages } = request.parse(body);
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
    };
  },

  stream({ id, text, calls, stop, usage }, { model }) {
    const parts: { opening: object; deltas: object[] }[] = calls.map((call) => ({
      opening: { type: "tool_use", id: call.id, name: call.tool, input: {} },
      deltas: pieces(call.json).map((partial_json) => ({ type: "input_json_delta", partial_json })),
    }));
    if (text)
      parts.unshift({
        opening: { type: "text", text: "" },
        deltas: pieces(text).map((piece) => ({ type: "text_delta", text: piece })),
      });
    const opening = { id, type: "message", role: "assistant", model, content: [], stop_reason: null };
    const stop_reason = stop ? STOPS[stop] : calls.length > 0 ? "tool_use" : "end_turn";
    return {
      content: [
        event("message_start", {
          message: { ...opening, usage: { input_tokens: usage.inputTokens, output_tokens: 0 } },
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
          usage: { output_tokens: usage.outputTokens },
        }),
        event("message_stop"),
      ],
    };
  },

  error(status, message) {
    const type = ERROR_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error");
    return { type: "error", error: { type, message } };
  },
};
