import { type Block, StopReason } from "@watchbill/protocol";
import type { Responses } from "openai/resources/responses/responses";
import type { ModelReply, ModelRequest, Models } from "./contract.ts";
import type { Endpoint } from "./endpoint.ts";
import { brokenOff, refused } from "./failures.ts";
import {
  callName,
  isBlank,
  NO_REPLY,
  parseArguments,
  RESPONSES_ITEM,
  resultText,
  schemaOf,
  turnsOf,
  withPortableIds,
} from "./history.ts";
import { OpenAiClient } from "./openai-client.ts";
import { callBlock, reasoningBlock, textBlock, usageOf } from "./reply.ts";
import { exchange } from "./transport.ts";

type Item = Responses.ResponseInputItem;

/** These do not reason, and refuse to be asked for their reasoning. */
const PLAIN_MODELS = /^gpt-[34]/;

function itemsOf({ kind, phase }: Block): Item[] {
  if (kind.case === "reasoning")
    return kind.value.signature === RESPONSES_ITEM ? [JSON.parse(kind.value.redacted)] : [];
  if (kind.case === "text" && !isBlank(kind.value)) {
    return [
      { role: "assistant", content: kind.value, phase: (phase || undefined) as "commentary" | undefined },
    ];
  }
  if (kind.case !== "toolUse") return [];
  const { id, name, arguments: json } = kind.value;
  return [
    {
      type: "function_call",
      call_id: id,
      name: callName(name),
      arguments: parseArguments(json) ? json : "{}",
    },
  ];
}

function inputOf({ messages }: ModelRequest): Item[] {
  return withPortableIds(turnsOf(messages)).flatMap((turn): Item[] => {
    if (turn.role === "user") {
      return [
        ...turn.results.map(
          (result): Item => ({
            type: "function_call_output",
            call_id: result.id,
            output: resultText(result),
          }),
        ),
        ...turn.texts.map((content): Item => ({ role: "user", content })),
      ];
    }
    const items = turn.blocks.flatMap(itemsOf);
    // Reasoning is refused unless something follows it.
    const last = items.at(-1);
    return last && last.type !== "reasoning" ? items : [...items, { role: "assistant", content: NO_REPLY }];
  });
}

function paramsOf(request: ModelRequest): Responses.ResponseCreateParamsStreaming {
  const { model, system, tools, outputTokensMax } = request;
  const plain = PLAIN_MODELS.test(model.id);
  return {
    model: model.id,
    stream: true,
    // Otherwise OpenAI keeps the conversation for 30 days.
    store: false,
    include: plain ? undefined : ["reasoning.encrypted_content"],
    temperature: plain ? model.temperature : undefined,
    max_output_tokens: outputTokensMax,
    instructions: system || undefined,
    // Strict schemas cannot have optional arguments.
    tools: tools.map((tool) => ({
      type: "function",
      name: tool.name,
      description: tool.description,
      parameters: schemaOf(tool),
      strict: false,
    })),
    input: inputOf(request),
  };
}

function blocksOf(item: Responses.ResponseOutputItem): Block[] {
  switch (item.type) {
    case "reasoning": {
      // The item is kept whole, as the block's redacted text.
      const text = [...(item.summary ?? []), ...(item.content ?? [])].map((part) => part.text).join("");
      return [
        reasoningBlock({
          text,
          signature: RESPONSES_ITEM,
          redacted: JSON.stringify({ ...item, status: undefined }),
        }),
      ];
    }
    case "message": {
      const text = item.content.map((part) => (part.type === "refusal" ? part.refusal : part.text)).join("");
      return [{ ...textBlock(text), phase: item.phase ?? "" }];
    }
    case "function_call":
      return [callBlock(item.call_id, item.name, item.arguments)];
    default:
      return [];
  }
}

function replyOf(
  items: Responses.ResponseOutputItem[],
  { status, incomplete_details, usage }: Responses.Response,
): ModelReply {
  const declined =
    incomplete_details?.reason === "content_filter" ||
    items.some((item) => item.type === "message" && item.content.some(({ type }) => type === "refusal"));
  const cache: { cached_tokens?: number; cache_write_tokens?: number } = usage?.input_tokens_details ?? {};
  return {
    blocks: items.flatMap(blocksOf),
    stop: declined ? StopReason.REFUSED : status === "incomplete" ? StopReason.CUT_OFF : StopReason.COMPLETE,
    usage: usageOf({
      inputTokens: usage?.input_tokens ?? Number.NaN,
      outputTokens: usage?.output_tokens ?? Number.NaN,
      cacheReadTokens: cache.cached_tokens ?? 0,
      cacheWriteTokens: cache.cache_write_tokens ?? 0,
    }),
  };
}

/** A server that does not stream sends the response alone, which stands for the last event. */
function eventOf(data: string): Responses.ResponseStreamEvent {
  const sent = JSON.parse(data);
  return sent.object === "response"
    ? ({ type: `response.${sent.status}`, response: sent } as Responses.ResponseCompletedEvent)
    : sent;
}

export function connect(endpoint: Endpoint, silenceMsMax: number): Models["ask"] {
  const client = new OpenAiClient(endpoint);
  return async (request) => {
    const items: Responses.ResponseOutputItem[] = [];
    let ended: Responses.Response | undefined;
    await exchange({
      endpoint,
      silenceMsMax,
      signal: request.signal,
      start: (options) => client.responses.create(paramsOf(request), options),
      onData(data) {
        const event = eventOf(data);
        if (event.type === "error") throw refused(endpoint, data);
        if (event.type === "response.failed") throw refused(endpoint, JSON.stringify(event.response));
        if (event.type === "response.output_text.delta") request.onText(event.delta);
        // Only these carry the reasoning that can be sent back.
        if (event.type === "response.output_item.done") items.push(event.item);
        if (event.type === "response.completed" || event.type === "response.incomplete")
          ended = event.response;
        return ended !== undefined;
      },
    });
    if (!ended) throw brokenOff(endpoint, "the stream ended early");
    return replyOf(items.length > 0 ? items : (ended.output ?? []), ended);
  };
}
