import { type Block, StopReason } from "@watchbill/protocol";
import type OpenAI from "openai";
import type { ModelReply, ModelRequest, Models } from "./contract.ts";
import type { Endpoint } from "./endpoint.ts";
import { brokenOff, refused, windowFilled } from "./failures.ts";
import {
  callName,
  isBlank,
  NO_REPLY,
  parseArguments,
  REASONING_FIELDS,
  resultText,
  schemaOf,
  turnsOf,
  withPortableIds,
} from "./history.ts";
import { OpenAiClient } from "./openai-client.ts";
import { callBlock, reasoningBlock, textBlock, usageOf } from "./reply.ts";
import { exchange } from "./transport.ts";

/** Servers have many words for a normal end, so any other reason is one. */
const STOPS = new Map([
  ["length", StopReason.CUT_OFF],
  ["max_tokens", StopReason.CUT_OFF],
  ["model_length", StopReason.CUT_OFF],
  ["refusal", StopReason.REFUSED],
  ["content_filter", StopReason.REFUSED],
]);
const OPENAI_REASONING_MODELS = /^(gpt-[5-9]|o\d)/;
const SERVER_GAVE_UP = new Set(["error", "abort", "insufficient_system_resource"]);

/** A server takes reasoning back only under the name it used, which a block keeps as its signature. */
type WithReasoning = { [Field in (typeof REASONING_FIELDS)[number]]?: string | null };

function assistantParam(blocks: Block[], { provider }: Endpoint): OpenAI.ChatCompletionMessageParam {
  const message: OpenAI.ChatCompletionAssistantMessageParam & WithReasoning = { role: "assistant" };
  // DeepSeek refuses a past reply that lacks the field.
  if (provider === "deepseek") message.reasoning_content = "";
  let text = "";
  for (const { kind } of blocks) {
    if (kind.case === "text") text += kind.value;
    if (kind.case === "reasoning") {
      const field = REASONING_FIELDS.find((name) => name === kind.value.signature);
      if (field) message[field] = (message[field] ?? "") + kind.value.text;
    }
    if (kind.case === "toolUse") {
      const { id, name, arguments: json } = kind.value;
      const call = { name: callName(name), arguments: parseArguments(json) ? json : "{}" };
      message.tool_calls ??= [];
      message.tool_calls.push({ id, type: "function", function: call });
    }
  }
  if (!isBlank(text)) message.content = text;
  else message.content = message.tool_calls ? null : NO_REPLY;
  return message;
}

function paramsOf(request: ModelRequest, endpoint: Endpoint): OpenAI.ChatCompletionCreateParamsStreaming {
  const { model, system, tools, outputTokensMax } = request;
  const messages: OpenAI.ChatCompletionMessageParam[] = isBlank(system)
    ? []
    : [{ role: "system", content: system }];
  const compatible = endpoint.provider === "openai-compatible";
  const reasons = compatible && OPENAI_REASONING_MODELS.test(model.id);
  const isOpenAi = compatible && (endpoint.hosted || /^(gpt-|o)\d/.test(model.id));
  const turns = turnsOf(request.messages);
  // Other servers take any id, and some read meaning into their own.
  for (const turn of isOpenAi || endpoint.provider === "deepseek" ? withPortableIds(turns) : turns) {
    if (turn.role === "assistant") {
      messages.push(assistantParam(turn.blocks, endpoint));
      continue;
    }
    for (const result of turn.results)
      messages.push({ role: "tool", tool_call_id: result.id, content: resultText(result) });
    // One string, because some chat templates take neither parts nor two user messages in a row.
    if (turn.texts.length > 0) messages.push({ role: "user", content: turn.texts.join("\n\n") });
  }
  // OpenAI refuses the old name for the limit, and other servers ignore the new one.
  const renamed = reasons || (compatible && endpoint.hosted);
  return {
    model: model.id,
    max_tokens: renamed ? undefined : outputTokensMax,
    max_completion_tokens: renamed ? outputTokensMax : undefined,
    temperature: reasons ? undefined : model.temperature,
    stream: true,
    stream_options: { include_usage: true },
    tools: tools.length
      ? tools.map((tool) => ({
          type: "function",
          function: { name: tool.name, description: tool.description, parameters: schemaOf(tool) },
        }))
      : undefined,
    messages,
  };
}

type Delta = OpenAI.ChatCompletionChunk.Choice.Delta & WithReasoning;

interface Chunk {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string | null }[];
  usage?: (OpenAI.CompletionUsage & { prompt_cache_hit_tokens?: number }) | null;
  error?: unknown;
}

interface Draft {
  text: string;
  reasoning: string;
  reasoningField?: string;
  calls: { index: number; id: string; name: string; json: string }[];
  declined: boolean;
  finish?: string;
  usage?: Chunk["usage"];
}

function absorb(draft: Draft, { choices, usage }: Chunk, request: ModelRequest): void {
  const choice = choices?.[0];
  if (usage) draft.usage = usage;
  if (choice?.finish_reason) draft.finish = choice.finish_reason;
  const delta = choice?.delta ?? choice?.message;
  if (!delta) return;

  const text = delta.content || delta.refusal;
  if (text) {
    draft.text += text;
    request.onText(text);
  }
  if (delta.refusal) draft.declined = true;
  const field = REASONING_FIELDS.find((name) => delta[name]);
  if (field) {
    draft.reasoning += delta[field];
    draft.reasoningField = field;
  }
  for (const { index, id, function: part } of delta.tool_calls ?? []) {
    let call = draft.calls.findLast((known) => known.index === index);
    // Some servers give every call the same index, so a new id is a new call.
    if (!call || (id && id !== call.id)) {
      call = { index, id: id || `call_${draft.calls.length}`, name: "", json: "" };
      draft.calls.push(call);
    }
    call.name ||= part?.name ?? "";
    call.json += part?.arguments ?? "";
  }
}

function replyOf(
  { text, reasoning, reasoningField, calls, declined, usage }: Draft,
  finish: string,
): ModelReply {
  const blocks = calls.map(({ id, name, json }) => callBlock(id, name, json));
  if (text) blocks.unshift(textBlock(text));
  if (reasoning) blocks.unshift(reasoningBlock({ text: reasoning, signature: reasoningField }));
  const cache: { cached_tokens?: number; cache_write_tokens?: number } = usage?.prompt_tokens_details ?? {};
  return {
    blocks,
    stop: declined ? StopReason.REFUSED : (STOPS.get(finish) ?? StopReason.COMPLETE),
    usage: usageOf({
      inputTokens: usage?.prompt_tokens ?? Number.NaN,
      outputTokens: usage?.completion_tokens ?? Number.NaN,
      cacheReadTokens: cache.cached_tokens ?? usage?.prompt_cache_hit_tokens ?? 0,
      cacheWriteTokens: cache.cache_write_tokens ?? 0,
    }),
  };
}

export function connect(endpoint: Endpoint, silenceMsMax: number): Models["ask"] {
  const client = new OpenAiClient(endpoint);
  return async (request) => {
    const params = paramsOf(request, endpoint);
    const draft: Draft = { text: "", reasoning: "", calls: [], declined: false };
    await exchange({
      endpoint,
      silenceMsMax,
      signal: request.signal,
      start: (options) => client.chat.completions.create(params, options),
      onData(data) {
        if (data === "[DONE]") return true;
        const chunk: Chunk = JSON.parse(data);
        if (chunk.error) throw refused(endpoint, data);
        absorb(draft, chunk, request);
        return false;
      },
    });
    if (!draft.finish || SERVER_GAVE_UP.has(draft.finish))
      throw brokenOff(endpoint, draft.finish ?? "the stream ended early");
    if (draft.finish === "model_context_window_exceeded") throw windowFilled(endpoint);
    return replyOf(draft, draft.finish);
  };
}
