import { z } from "zod";
import { type Format, type Message, pieces, streaming } from "./format.ts";

const toolName = z.string().regex(/^[\w-]{1,64}$/);

const content = z.union([
  z.string(),
  z
    .array(z.object({ type: z.literal("text"), text: z.string().min(1) }))
    .transform((parts) => parts.map(({ text }) => text).join("")),
]);

// Local servers parse past arguments to fill their chat template, and refuse broken ones.
const json = z.string().transform((text, context): unknown => {
  try {
    return JSON.parse(text);
  } catch {
    context.addIssue("must be JSON");
    return z.NEVER;
  }
});

const call = z.object({
  id: z.string().min(1),
  type: z.literal("function"),
  function: z.object({ name: toolName, arguments: json }),
});

const message = z.discriminatedUnion("role", [
  z.object({
    role: z.enum(["system", "developer", "user"]),
    content: content.refine(Boolean, "must not be empty"),
  }),
  z.object({ role: z.literal("tool"), tool_call_id: z.string(), content }),
  z
    .object({
      role: z.literal("assistant"),
      content: content.nullish(),
      tool_calls: z.array(call).min(1).optional(),
    })
    .refine((reply) => reply.content || reply.tool_calls, "needs content or tool_calls"),
]);

const request = z.object({
  model: z.string().min(1),
  max_tokens: z.int().positive().optional(),
  max_completion_tokens: z.int().positive().optional(),
  stream: streaming,
  stream_options: z.object({ include_usage: z.boolean().optional() }).nullish(),
  tools: z
    .array(z.object({ type: z.literal("function"), function: z.object({ name: toolName }) }))
    .min(1)
    .optional(),
  messages: z.array(message).min(1),
});

function readMessage(sent: z.output<typeof message>): Message[] {
  const empty = { texts: [], calls: [], results: [] };
  switch (sent.role) {
    case "user":
      return [{ ...empty, role: "user", texts: [sent.content] }];
    case "tool":
      return [
        { ...empty, role: "user", results: [{ id: sent.tool_call_id, text: sent.content, isError: false }] },
      ];
    case "assistant": {
      const calls = (sent.tool_calls ?? []).map(({ id, function: { name, arguments: input } }) => ({
        id,
        tool: name,
        arguments: input,
      }));
      return [{ ...empty, role: "assistant", calls }];
    }
    default:
      return [];
  }
}

const STOPS = { length: "length", refusal: "content_filter" };

export const chatCompletions: Format = {
  read(body) {
    const { model, tools = [], messages, ...settings } = request.parse(body);
    return {
      model,
      system: messages
        .filter(({ role }) => role === "system" || role === "developer")
        .map((sent) => sent.content)
        .join("\n\n"),
      tools: tools.map((tool) => tool.function.name),
      messages: messages.flatMap(readMessage),
      outputTokensMax: settings.max_completion_tokens ?? settings.max_tokens ?? Number.POSITIVE_INFINITY,
      wantsUsage: settings.stream_options?.include_usage ?? false,
    };
  },

  stream({ id, text, calls, stop, usage }, { model, wantsUsage }) {
    const event = (fields: object): string =>
      `data: ${JSON.stringify({ id, object: "chat.completion.chunk", created: 0, model, ...fields })}\n\n`;
    const chunk = (delta: object, finish_reason: string | null = null): string =>
      event({ choices: [{ index: 0, delta, finish_reason }] });
    const counts = {
      prompt_tokens: usage.inputTokens,
      completion_tokens: usage.outputTokens,
      total_tokens: usage.inputTokens + usage.outputTokens,
    };
    return {
      content: [
        chunk({ role: "assistant", content: "" }),
        ...pieces(text).map((piece) => chunk({ content: piece })),
        ...calls.flatMap(({ id, tool, json }, index) => [
          chunk({ tool_calls: [{ index, id, type: "function", function: { name: tool, arguments: "" } }] }),
          ...pieces(json).map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
        ]),
      ],
      ending: [
        chunk({}, stop ? STOPS[stop] : calls.length > 0 ? "tool_calls" : "stop"),
        ...(wantsUsage ? [event({ choices: [], usage: counts })] : []),
        "data: [DONE]\n\n",
      ],
    };
  },

  error(status, message) {
    return { error: { message, type: status < 500 ? "invalid_request_error" : "server_error", code: null } };
  },
};
