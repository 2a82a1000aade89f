import { z } from "zod";
import { dialectOf } from "./dialect.ts";
import { emptyMessage, type Format, type Message, pieces, type Reply, streaming } from "./format.ts";
import { openAiErrors } from "./openai-errors.ts";
import { sign } from "./signature.ts";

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
      reasoning: z.string().nullish(),
      reasoning_content: z.string().nullish(),
      tool_calls: z.array(call).min(1).optional(),
    })
    .refine((reply) => reply.content || reply.tool_calls, "needs content or tool_calls"),
]);

const request = z.object({
  model: z.string().min(1),
  max_tokens: z.int().positive().optional(),
  max_completion_tokens: z.int().positive().optional(),
  temperature: z.number().min(0).max(2).optional(),
  top_p: z.number().optional(),
  reasoning_effort: z.string().optional(),
  tool_choice: z.unknown().optional(),
  stream: streaming,
  stream_options: z.object({ include_usage: z.boolean().optional() }).nullish(),
  tools: z
    .array(z.object({ type: z.literal("function"), function: z.object({ name: toolName }) }))
    .min(1)
    .optional(),
  messages: z.array(message).min(1),
});

function readMessage(sent: z.output<typeof message>): Message[] {
  switch (sent.role) {
    case "user":
      return [{ ...emptyMessage("user"), texts: [sent.content] }];
    case "tool":
      return [
        { ...emptyMessage("user"), results: [{ id: sent.tool_call_id, text: sent.content, isError: false }] },
      ];
    case "assistant": {
      const calls = (sent.tool_calls ?? []).map(({ id, function: { name, arguments: input } }) => ({
        id,
        tool: name,
        arguments: input,
      }));
      const reasoning = sent.reasoning_content || sent.reasoning;
      return [{ ...emptyMessage("assistant"), calls, reasoning: reasoning ? [reasoning] : [] }];
    }
    default:
      return [];
  }
}

/** What one provider refuses and another takes. */
function checkDialect({ model, messages, tools, ...settings }: z.output<typeof request>): void {
  const dialect = dialectOf(model);
  const replies = messages.filter((sent) => sent.role === "assistant");
  if (dialect === "deepseek") {
    if (tools && replies.some((reply) => typeof reply.reasoning_content !== "string"))
      throw new Error("In thinking mode, reasoning_content must be passed back.");
    if (settings.tool_choice === "required" || typeof settings.tool_choice === "object")
      throw new Error("Thinking mode does not support this tool_choice.");
  }
  if (
    dialect?.startsWith("openai") &&
    replies.some((reply) => reply.tool_calls?.some(({ id }) => id.length > 40))
  )
    throw new Error("A tool call's id may have at most 40 characters.");
  if (dialect !== "openai-reasoning") return;
  if (settings.max_tokens) throw new Error("max_tokens is not supported. Use max_completion_tokens.");
  if (settings.reasoning_effort === "none") return;
  if ((settings.temperature ?? settings.top_p) !== undefined)
    throw new Error("temperature and top_p are refused by a model that reasons.");
  if (tools && /^gpt-(5\.[4-9]|[6-9])/.test(model))
    throw new Error("Function tools with reasoning are not supported here. Use /v1/responses.");
}

function callDeltas({ id, tool, json }: Reply["calls"][number], index: number, model: string): object[] {
  // Ollama sends a call whole, and its older releases give each the index 0.
  if (dialectOf(model) === "ollama")
    return [
      {
        index: 0,
        id: `call_${sign(id).slice(0, 8)}`,
        type: "function",
        function: { name: tool, arguments: json },
      },
    ];
  return [
    { index, id, type: "function", function: { name: tool, arguments: "" } },
    ...pieces(json).map((piece) => ({ index, function: { arguments: piece } })),
  ];
}

function countsOf(usage: Reply["usage"], model: string): object {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = usage;
  return {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
    ...(dialectOf(model) === "deepseek"
      ? { prompt_cache_hit_tokens: cacheReadTokens, prompt_cache_miss_tokens: inputTokens - cacheReadTokens }
      : { prompt_tokens_details: { cached_tokens: cacheReadTokens, cache_write_tokens: cacheWriteTokens } }),
  };
}

const STOPS = { length: "length", context: "length", refusal: "content_filter" };

export const chatCompletions: Format = {
  read(body) {
    const sent = request.parse(body);
    checkDialect(sent);
    const { model, tools = [], messages, ...settings } = sent;
    const newLimit = dialectOf(model) === "ollama" ? undefined : settings.max_completion_tokens;
    return {
      model,
      system: messages
        .filter(({ role }) => role === "system" || role === "developer")
        .map((sent) => sent.content)
        .join("\n\n"),
      tools: tools.map((tool) => tool.function.name),
      messages: messages.flatMap(readMessage),
      outputTokensMax: newLimit ?? settings.max_tokens ?? Number.POSITIVE_INFINITY,
      wantsUsage: settings.stream_options?.include_usage ?? false,
    };
  },

  stream({ id, reasoning = "", text, calls, stop, usage }, { model, wantsUsage }) {
    const event = (fields: object): string =>
      `data: ${JSON.stringify({ id, object: "chat.completion.chunk", created: 0, model, ...fields })}\n\n`;
    const chunk = (delta: object): string => event({ choices: [{ index: 0, delta, finish_reason: null }] });
    const field = dialectOf(model) === "ollama" ? "reasoning" : "reasoning_content";
    const finish_reason = stop ? STOPS[stop] : calls.length > 0 ? "tool_calls" : "stop";
    const finish = { choices: [{ index: 0, delta: {}, finish_reason }] };
    const counts = { usage: countsOf(usage, model) };
    const ending =
      dialectOf(model) === "deepseek"
        ? [{ ...finish, ...counts }]
        : [finish, ...(wantsUsage ? [{ choices: [], ...counts }] : [])];
    return {
      content: [
        chunk({ role: "assistant", content: "" }),
        ...pieces(reasoning).map((piece) => chunk({ [field]: piece })),
        ...pieces(text).map((piece) => chunk({ content: piece })),
        ...calls
          .flatMap((made, index) => callDeltas(made, index, model))
          .map((delta) => chunk({ tool_calls: [delta] })),
      ],
      ending: [...ending.map(event), "data: [DONE]\n\n"],
    };
  },

  ...openAiErrors,
  streamError: `data: ${JSON.stringify(openAiErrors.error(500, "The server had an error."))}\n\n`,
};
