import { z } from "zod";
import { chatCompletions } from "./chat-completions.ts";
import { type Format, type Message, pieces, streaming } from "./format.ts";

const toolName = z.string().regex(/^[\w-]{1,64}$/);

const item = z.union([
  z.object({ type: z.literal("reasoning"), encrypted_content: z.string("is needed when nothing is stored") }),
  z.object({
    type: z.literal("function_call"),
    call_id: z.string().min(1),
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
  temperature: z.never("is refused by a model that reasons").optional(),
  tools: z.array(z.object({ type: z.literal("function"), name: toolName })).default([]),
  input: z.array(item).min(1),
});

/** A reply is a run of items. Each of this model's begins with its reasoning, which must come back. */
function messagesOf(input: z.output<typeof item>[]): Message[] {
  const messages: Message[] = [];
  for (const sent of input) {
    const role =
      sent.type === "function_call_output" || (sent.type === "message" && sent.role === "user")
        ? "user"
        : "assistant";
    let message = messages.at(-1);
    if (role === "user" || message?.role !== role) {
      if (sent.type === "function_call")
        throw new Error(`The call ${sent.call_id} came without its reasoning item.`);
      message = { role, texts: [], calls: [], results: [] };
      messages.push(message);
    }
    if (sent.type === "message") message.texts.push(sent.content);
    if (sent.type === "function_call")
      message.calls.push({ id: sent.call_id, tool: sent.name, arguments: JSON.parse(sent.arguments) });
    if (sent.type === "function_call_output")
      message.results.push({ id: sent.call_id, text: sent.output, isError: false });
  }
  return messages;
}

const REASONS = { length: "max_output_tokens", refusal: "content_filter" };

export const responses: Format = {
  read(body) {
    const { model, instructions, tools, input, max_output_tokens } = request.parse(body);
    return {
      model,
      system: instructions,
      tools: tools.map(({ name }) => name),
      messages: messagesOf(input),
      outputTokensMax: max_output_tokens ?? Number.POSITIVE_INFINITY,
      wantsUsage: true,
    };
  },

  stream({ id, text, calls, stop, usage }, { model }) {
    const event = (type: string, fields: object): string =>
      `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
    const phase = calls.length > 0 ? "commentary" : "final_answer";
    const output = [
      { type: "reasoning", id: `rs_${id}`, summary: [], encrypted_content: btoa(id) },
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
        call_id: call.id,
        name: call.tool,
        arguments: call.json,
      })),
    ];
    const response = {
      ...{ id, model, output, object: "response", status: stop ? "incomplete" : "completed" },
      incomplete_details: stop ? { reason: REASONS[stop] } : null,
      usage: { input_tokens: usage.inputTokens, output_tokens: usage.outputTokens },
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

  error: chatCompletions.error,
};
