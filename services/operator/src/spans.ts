import { agentOf, type CallState, type RunState } from "@watchbill/journal";
import { formatTraceparent, parseTraceparent, type Span, type Tracer } from "@watchbill/platform";
import { type ModelChoice, type Run, required, splitName, type Usage } from "@watchbill/protocol";

// The GenAI conventions are not stable yet, so their names are all in this file. No content is recorded.

export function usageAttributes(usage: Usage | undefined): Record<string, number | undefined> {
  return {
    "gen_ai.usage.input_tokens": usage?.inputTokens,
    "gen_ai.usage.output_tokens": usage?.outputTokens,
  };
}

export function chatSpan(tracer: Tracer, { started }: RunState, model: ModelChoice): Span {
  return tracer.start(`chat ${model.id}`, {
    parent: started.traceparent,
    kind: "client",
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": model.provider,
      "gen_ai.request.model": model.id,
      "gen_ai.conversation.id": started.id,
    },
  });
}

export function toolSpan(tracer: Tracer, { started }: RunState, { id, use }: CallState): Span {
  return tracer.start(`execute_tool ${use.name}`, {
    parent: started.traceparent,
    attributes: {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": use.name,
      "gen_ai.tool.call.id": id,
      "gen_ai.conversation.id": started.id,
    },
  });
}

/** A run outlives processes, so its span gets its id in the first entry and is recorded after the last. */
export function recordRunSpan(tracer: Tracer, { started }: RunState, result: Run, provider?: string): void {
  const place = required(parseTraceparent(started.traceparent), "traceparent");
  const agent = splitName(agentOf(started)).id;
  const span = tracer.start(`invoke_agent ${agent}`, {
    parent: started.parentSpanId && formatTraceparent({ ...place, spanId: started.parentSpanId }),
    announced: { place, startMs: started.atMs },
    attributes: {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.provider.name": provider,
      "gen_ai.agent.name": agent,
      "gen_ai.conversation.id": started.id,
      "watchbill.run.status": result.status,
    },
  });
  span.end({ errorType: result.error?.code });
}
