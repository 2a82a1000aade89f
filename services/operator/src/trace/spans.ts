import { agentOf, openCall } from "@watchbill/journal";
import type { Span } from "@watchbill/platform";
import {
  type Entry,
  type Replied,
  type Run,
  required,
  StopReason,
  splitName,
  type Usage,
} from "@watchbill/protocol";
import { childSpans, settledSpans, waitingSpan } from "./call-spans.ts";
import { agentContent, chatContent } from "./content.ts";
import type { Moment } from "./moment.ts";

// The GenAI conventions are not stable yet, so the operator keeps their names in this folder.

/** The spans that an entry ends. They come from the journal alone, so another operator can make them again. */
export function spansEndedBy({ kind }: Entry, moment: Moment): Span[] {
  const { run } = moment;
  switch (kind.case) {
    case "replied":
      return [repliedSpan(moment, kind.value)];
    case "modelFailed":
      return [chatSpan(moment, "MODEL_ERROR")];
    case "resumed":
      return run.reserved ? [chatSpan(moment, "INTERRUPTED")] : [];
    case "judged": {
      const call = kind.value.approval && openCall(run, kind.value.callId);
      return call && !call.askedMs ? [waitingSpan(moment, call, "approval")] : [];
    }
    case "asked": {
      const call = openCall(run, kind.value.id);
      return call ? [waitingSpan(moment, call, "answer")] : [];
    }
    case "settled":
      return settledSpans(moment, kind.value);
    case "received":
      return kind.value.kind.case === "child"
        ? childSpans(moment, required(kind.value.kind.value.run, "run"))
        : [];
    case "finished":
      return [
        ...(run.reserved ? [chatSpan(moment, "CANCELLED")] : []),
        agentSpan(moment, required(kind.value.run, "result")),
      ];
    default:
      return [];
  }
}

function chatSpan({ run, places, atMs }: Moment, errorType?: string): Span {
  const { provider, model = "", atMs: startMs } = run.prompted ?? {};
  return {
    name: `chat ${model}`.trim(),
    parent: places.run,
    place: places.of(`chat ${run.turns} ${run.modelFailures} ${startMs}`),
    kind: "client",
    startMs: startMs || atMs,
    endMs: atMs,
    errorType,
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": provider,
      "gen_ai.request.model": model,
      "gen_ai.conversation.id": run.started.id,
      "watchbill.turn": run.turns + 1,
    },
  };
}

function finishReasonOf({ stop, blocks }: Replied): string {
  if (stop === StopReason.CUT_OFF) return "length";
  if (stop === StopReason.REFUSED) return "content_filter";
  return blocks.some(({ kind }) => kind.case === "toolUse") ? "tool_call" : "stop";
}

function usageAttributes(usage: Usage | undefined): Span["attributes"] {
  return {
    "gen_ai.usage.input_tokens": usage?.inputTokens,
    "gen_ai.usage.output_tokens": usage?.outputTokens,
    "gen_ai.usage.cache_read.input_tokens": usage?.cacheReadTokens,
    "gen_ai.usage.cache_write.input_tokens": usage?.cacheWriteTokens,
    "watchbill.cost_usd": usage?.costUsd,
  };
}

function repliedSpan(moment: Moment, replied: Replied): Span {
  const span = chatSpan(moment);
  const reason = finishReasonOf(replied);
  span.endMs = replied.timing?.endMs ?? span.endMs;
  Object.assign(
    span.attributes,
    usageAttributes(replied.usage),
    { "gen_ai.response.finish_reasons": [reason] },
    moment.capturesContent && chatContent(moment.run, replied.blocks, reason),
  );
  return span;
}

function agentSpan({ run, places, atMs, capturesContent }: Moment, result: Run): Span {
  const { started, prompted } = run;
  const { usage, error } = result;
  const agent = splitName(agentOf(started)).id;
  return {
    name: `invoke_agent ${agent}`,
    parent: places.parent,
    place: places.run,
    startMs: started.atMs,
    endMs: Date.parse(result.finishedAt ?? "") || atMs,
    errorType: error?.code,
    attributes: {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.provider.name": prompted?.provider,
      "gen_ai.request.model": prompted?.model,
      "gen_ai.agent.name": agent,
      "gen_ai.agent.id": agentOf(started),
      "gen_ai.conversation.id": started.id,
      "watchbill.run.status": result.status,
      "watchbill.run.turns": result.turns,
      // They include the children's. Under the usual names, a sum over the trace would count them again.
      "watchbill.run.input_tokens": usage?.inputTokens,
      "watchbill.run.output_tokens": usage?.outputTokens,
      "watchbill.run.cost_usd": usage?.costUsd,
      ...(capturesContent && agentContent(run, result.text, error ? "error" : "stop")),
    },
  };
}
