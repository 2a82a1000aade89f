import Anthropic from "@anthropic-ai/sdk";
import { type Block, StopReason, type ToolDefinition } from "@watchbill/protocol";
import type { ModelReply, ModelRequest, Models } from "./contract.ts";
import type { Endpoint } from "./endpoint.ts";
import { brokenOff, refused, windowFilled } from "./failures.ts";
import {
  callName,
  isBlank,
  NO_REPLY,
  parseArguments,
  REASONING_FIELDS,
  RESPONSES_ITEM,
  resultText,
  schemaOf,
  type Turn,
  turnsOf,
  withPortableIds,
} from "./history.ts";
import { callBlock, reasoningBlock, textBlock, usageOf } from "./reply.ts";
import { clientOptions, exchange } from "./transport.ts";

/** Any other reason, including one added later, leaves the reply cut off. */
const STOPS = new Map<unknown, StopReason>([
  ["end_turn", StopReason.COMPLETE],
  ["stop_sequence", StopReason.COMPLETE],
  ["tool_use", StopReason.COMPLETE],
  ["refusal", StopReason.REFUSED],
]);

const FOREIGN_REASONING = new Set([...REASONING_FIELDS, RESPONSES_ITEM]);

class Client extends Anthropic {
  constructor({ url, key }: Endpoint) {
    const baseURL = url.href.replace(/(\/v1)?\/*$/, "");
    super({ ...clientOptions, baseURL, apiKey: key ?? "none", webhookKey: null, openTelemetry: false });
    // Set afterwards, to displace what the SDK takes from ANTHROPIC_CUSTOM_HEADERS.
    Object.assign(Reflect.get(this, "_options") as object, {
      defaultHeaders: key ? {} : { authorization: null },
    });
  }
}

function blockParams({ kind }: Block): Anthropic.ContentBlockParam[] {
  if (kind.case === "text") return isBlank(kind.value) ? [] : [{ type: "text", text: kind.value }];
  if (kind.case === "toolUse") {
    const { id, name, arguments: json } = kind.value;
    return [{ type: "tool_use", id, name: callName(name), input: parseArguments(json) ?? {} }];
  }
  if (kind.case !== "reasoning" || FOREIGN_REASONING.has(kind.value.signature)) return [];
  const { text, signature, redacted } = kind.value;
  if (redacted) return [{ type: "redacted_thinking", data: redacted }];
  // Thinking that was cut off before its signature would be refused.
  return signature ? [{ type: "thinking", thinking: text, signature }] : [];
}

function messageParam(turn: Turn): Anthropic.MessageParam {
  if (turn.role === "user") {
    const results = turn.results.map((result) => ({
      type: "tool_result" as const,
      tool_use_id: result.id,
      content: resultText(result),
      is_error: result.isError,
    }));
    return {
      role: "user",
      content: [...results, ...turn.texts.map((text) => ({ type: "text" as const, text }))],
    };
  }
  const content = turn.blocks.flatMap(blockParams);
  const last = content.at(-1)?.type;
  if (last !== "text" && last !== "tool_use") content.push({ type: "text", text: NO_REPLY });
  return { role: "assistant", content };
}

/** Alternatives are refused at the top of a schema, so there they are told in words. */
function plainSchemaOf(tool: ToolDefinition): Anthropic.Tool.InputSchema {
  const schema: Anthropic.Tool.InputSchema = schemaOf(tool);
  const { oneOf, anyOf, allOf, ...plain } = schema;
  if (!oneOf && !anyOf && !allOf) return schema;
  const rule = `Must also match this JSON Schema: ${JSON.stringify({ oneOf, anyOf, allOf })}`;
  return { ...plain, description: plain.description ? `${plain.description}\n${rule}` : rule };
}

function paramsOf(request: ModelRequest): Anthropic.MessageCreateParamsStreaming {
  const { model, system, tools, messages, outputTokensMax } = request;
  const cache_control = { type: "ephemeral" } as const;
  // No temperature: this version of the API refuses it for every model.
  return {
    model: model.id,
    max_tokens: outputTokensMax,
    stream: true,
    // One breakpoint follows the conversation. The one on the system prompt serves all of an agent's runs.
    cache_control,
    system: isBlank(system) ? undefined : [{ type: "text", text: system, cache_control }],
    tools: tools.length
      ? tools.map((tool) => ({
          name: tool.name,
          description: tool.description,
          input_schema: plainSchemaOf(tool),
        }))
      : undefined,
    messages: withPortableIds(turnsOf(messages)).map(messageParam),
  };
}

/** A block as it opened, with what has been streamed into it. */
interface Part {
  block: Anthropic.ContentBlock;
  streamed: string;
}

interface Draft {
  parts: Map<number, Part>;
  usage: Partial<Anthropic.MessageDeltaUsage>;
  stop?: string | null;
  ended: boolean;
}

type Event = Anthropic.RawMessageStreamEvent | Anthropic.Message;

function extend(part: Part, delta: Anthropic.RawContentBlockDelta): void {
  if (delta.type === "text_delta") part.streamed += delta.text;
  if (delta.type === "thinking_delta") part.streamed += delta.thinking;
  if (delta.type === "input_json_delta") part.streamed += delta.partial_json;
  if (delta.type === "signature_delta" && part.block.type === "thinking")
    part.block.signature = delta.signature;
}

function absorb(draft: Draft, event: Event, onText: ModelRequest["onText"]): void {
  switch (event.type) {
    case "message_start":
      draft.usage = { ...event.message.usage };
      break;
    case "content_block_start":
      draft.parts.set(event.index, { block: event.content_block, streamed: "" });
      if (event.content_block.type === "text" && event.content_block.text) onText(event.content_block.text);
      break;
    case "content_block_delta": {
      const part = draft.parts.get(event.index);
      if (!part) throw new Error("a block was extended before it began");
      extend(part, event.delta);
      if (event.delta.type === "text_delta") onText(event.delta.text);
      break;
    }
    case "message_delta":
      draft.stop = event.delta.stop_reason;
      // The counts are cumulative, and one that is null keeps its opening value.
      for (const [name, count] of Object.entries(event.usage ?? {}))
        if (count !== null) Object.assign(draft.usage, { [name]: count });
      break;
    case "message_stop":
      draft.ended = true;
      break;
    case "message":
      for (const [index, content_block] of event.content.entries())
        absorb(draft, { type: "content_block_start", index, content_block }, onText);
      Object.assign(draft, { usage: { ...event.usage }, stop: event.stop_reason, ended: true });
  }
}

/** Server tools are left out: they are not ours to run. */
function blocksOf({ block, streamed }: Part): Block[] {
  switch (block.type) {
    case "text":
      return block.text || streamed ? [textBlock((block.text ?? "") + streamed)] : [];
    case "thinking":
      return [reasoningBlock({ text: (block.thinking ?? "") + streamed, signature: block.signature })];
    case "redacted_thinking":
      return [reasoningBlock({ redacted: block.data })];
    case "tool_use":
      return [callBlock(block.id, block.name, streamed || JSON.stringify(block.input))];
    default:
      return [];
  }
}

function replyOf({ parts, usage, stop }: Draft): ModelReply {
  const cacheReadTokens = usage.cache_read_input_tokens ?? 0;
  const cacheWriteTokens = usage.cache_creation_input_tokens ?? 0;
  return {
    blocks: [...parts.values()].flatMap(blocksOf),
    stop: STOPS.get(stop) ?? StopReason.CUT_OFF,
    usage: usageOf({
      inputTokens: Number(usage.input_tokens) + cacheReadTokens + cacheWriteTokens,
      outputTokens: Number(usage.output_tokens),
      cacheReadTokens,
      cacheWriteTokens,
    }),
  };
}

export function connect(endpoint: Endpoint, silenceMsMax: number): Models["ask"] {
  const client = new Client(endpoint);
  return async (request) => {
    const params = paramsOf(request);
    const draft: Draft = { parts: new Map(), usage: {}, ended: false };
    await exchange({
      endpoint,
      silenceMsMax,
      signal: request.signal,
      start: (options) => client.messages.create(params, options),
      onData(data) {
        const event: Event | Anthropic.ErrorResponse = JSON.parse(data);
        if (event.type === "error") throw refused(endpoint, data);
        absorb(draft, event, (delta) => request.onText(delta));
        return draft.ended;
      },
    });
    if (!draft.ended) throw brokenOff(endpoint, "the stream ended early");
    if (draft.stop === "model_context_window_exceeded") throw windowFilled(endpoint);
    return replyOf(draft);
  };
}
