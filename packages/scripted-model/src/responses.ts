import { z } from "zod";
import { dialectOf } from "./dialect.ts";
import { emptyMessage, event, type Format, type Message, pieces, streaming } from "./format.ts";
import { openAiErrors } from "./openai-errors.ts";
import { sign } from "./signature.ts";

const toolName = z.string().regex(/^[\w-]{1,64}$/);

const item = z.union([
  z.object({
    type: z.literal("reasoning"),
    summary: z.array(z.object({ text: z.string() })),
    encrypted_content: z.string().nullish(),
  }),
  z.object({
    type: z.literal("function_call"),
    id: z.string().optional(),
    call_id: z.string().min(1).max(64),
    name: toolName,
    arguments: z.string(),
  }),
  z.object({ type: z.literal("function_call_output"), call_id: z.string(), output: z.string() }),
  z.object({
    type: z.literal("message").default("message"),
    role: z.enum(["user", "assistant"]),
    content: z.string().min(1),
  }),
]);

const request = z.object({
  model: z.string().min(1),
  stream: streaming,
  instructions: z.string().default(""),
  max_output_tokens: z.int().min(16).optional(),
  max_tokens: z.never("is not a parameter of this API").optional(),
  temperature: z.number().optional(),
  top_p: z.number().optional(),
  include: z.array(z.string()).default([]),
  previous_response_id: z.never("names nothing, because nothing is stored").optional(),
  tools: z.array(z.object({ type: z.literal("function"), name: toolName })).default([]),
  input: z.array(item).min(1),
});

function roleOf(sent?: z.output<typeof item>): Message["role"] {
  if (!sent || sent.type === "function_call_output") return "user";
  return sent.type === "message" ? sent.role : "assistant";
}

/** A reply is a run of items. */
function messagesOf(input: z.output<typeof item>[]): Message[] {
  const messages: Message[] = [];
  for (const [index, sent] of input.entries()) {
    const role = roleOf(sent);
    let message = messages.at(-1);
    if (role === "user" || message?.role !== role) {
      // An item's own id ties it to the reasoning that led to it. A call without one may come from anywhere.
      if (sent.type === "function_call" && sent.id)
        throw new Error(`The call ${sent.id} came without its reasoning item.`);
      message = emptyMessage(role);
      messages.push(message);
    }
    if (sent.type === "reasoning") {
      const summary = sent.summary.map(({ text }) => text).join("");
      if (sent.encrypted_content !== sign(summary))
        throw new Error("Nothing is stored, so a reasoning item needs its encrypted_content, unchanged.");
      if (roleOf(input[index + 1]) === "user")
        throw new Error("A reasoning item came without the item that follows it.");
      if (summary) message.reasoning.push(summary);
    }
    if (sent.type === "message") message.texts.push(sent.content);
    if (sent.type === "function_call")
      message.calls.push({ id: sent.call_id, tool: sent.name, arguments: JSON.parse(sent.arguments) });
    if (sent.type === "function_call_output")
      message.results.push({ id: sent.call_id, text: sent.output, isError: false });
  }
  return messages;
}

const REASONS = { length: "max_output_tokens", context: "max_output_tokens", refusal: "content_filter" };

export const responses: Format = {
  read(body) {
    const { model, instructions, tools, input, max_output_tokens, ...settings } = request.parse(body);
    const plain = dialectOf(model) === "openai-plain";
    const encrypts = settings.include.includes("reasoning.encrypted_content");
    if (plain && encrypts) throw new Error("Encrypted content is not supported with this model.");
    if (!plain && (settings.temperature ?? settings.top_p) !== undefined)
      throw new Error("temperature and top_p are refused by a model that reasons.");
    return {
      model,
      system: instructions,
      tools: tools.map(({ name }) => name),
      messages: messagesOf(input),
      outputTokensMax: max_output_tokens ?? Number.POSITIVE_INFINITY,
      wantsUsage: true,
      seal: encrypts ? sign : undefined,
    };
  },

  stream({ id, reasoning = "", text, calls, stop, usage }, { model, seal }) {
    const phase = calls.length > 0 ? "commentary" : "final_answer";
    const summary = reasoning ? [{ type: "summary_text", text: reasoning }] : [];
    const thought = { type: "reasoning", id: `rs_${id}`, summary, encrypted_content: seal?.(reasoning) };
    const output = [
      ...(dialectOf(model) === "openai-plain" ? [] : [thought]),
      ...(text
        ? [
            {
              type: "message",
              id: `msg_${id}`,
              role: "assistant",
              phase,
              content: [{ type: "output_text", text }],
            },
          ]
        : []),
      ...calls.map((call) => ({
        type: "function_call",
        id: `fc_${call.id}`,
        call_id: call.id,
        name: call.tool,
        arguments: call.json,
      })),
    ];
    const response = {
      ...{ id, model, output, object: "response", status: stop ? "incomplete" : "completed" },
      incomplete_details: stop ? { reason: REASONS[stop] } : null,
      usage: {
        input_tokens: usage.inputTokens,
        input_tokens_details: {
          cached_tokens: usage.cacheReadTokens,
          cache_write_tokens: usage.cacheWriteTokens,
        },
        output_tokens: usage.outputTokens,
      },
    };
    return {
      content: [
        event("response.created", {
          response: { id, model, object: "response", status: "in_progress", output: [] },
        }),
        ...pieces(text).map((delta) => event("response.output_text.delta", { delta })),
        ...output.map((done, output_index) =>
          event("response.output_item.done", { item: done, output_index }),
        ),
      ],
      ending: [event(`response.${response.status}`, { response })],
    };
  },

  ...openAiErrors,
  streamError: event("response.failed", {
    response: { status: "failed", error: { code: "server_error", message: "The server had an error." } },
  }),
};
