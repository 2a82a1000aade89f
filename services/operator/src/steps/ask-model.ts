import { create } from "@bufbuild/protobuf";
import { type EntryInit, publishEvent, usesOf } from "@watchbill/journal";
import { Effect, EventSchema, excerpt, failure, messageOf, required } from "@watchbill/protocol";
import type { Scene } from "../context.ts";
import { costOf, type Reservation } from "../core/budget.ts";
import { ModelError, type ModelReply } from "../models/index.ts";
import { chatSpan, usageAttributes } from "../spans.ts";

const ATTEMPTS_MAX = 5;
const FIRST_RETRY_MS = 500;
/** Streamed text is gathered for this long, so that a token does not cost a message. */
const DELTA_MS = 50;

export async function askModel(scene: Scene, { reserved, outputTokensMax }: Reservation): Promise<void> {
  const { context, run, agent, signal, record } = scene;
  record({ case: "prompted", value: { reserved } });
  const span = chatSpan(context.tracer, run, agent);
  const deltas = streamText(scene);
  try {
    const reply = await context.models.ask({
      model: required(agent.model, "model"),
      system: run.briefed?.system ?? "",
      tools: agent.tools,
      messages: run.transcript,
      outputTokensMax,
      signal,
      onText: deltas.add,
    });
    record(replied(scene, reply));
    span.end({ attributes: usageAttributes(reply.usage) });
  } catch (error) {
    span.end({ errorType: signal.aborted ? "CANCELLED" : "MODEL_ERROR" });
    if (!signal.aborted) record(failed(scene, error));
  } finally {
    deltas.stop();
  }
}

function replied({ run, agent, terms, log }: Scene, { blocks, stop, usage }: ModelReply): EntryInit {
  const effects = usesOf({ blocks, stop }).map(({ name }) => {
    const tool = agent.tools.find((offered) => offered.name === name);
    return tool?.effect === Effect.READ && !tool.shellArgument ? Effect.READ : Effect.UNSPECIFIED;
  });
  const turn = run.turns + 1;
  log.debug({ turn, calls: effects.length }, "model replied");
  const price = usage && terms.tariff(usage.inputTokens);
  const priced = usage && { ...usage, costUsd: price && costOf(usage, price) };
  return { case: "replied", value: { turn, blocks, stop, effects, usage: priced } };
}

function failed({ run, log }: Scene, error: unknown): EntryInit {
  const known = error instanceof ModelError ? error : undefined;
  const again = known?.retryable && run.modelFailures + 1 < ATTEMPTS_MAX;
  const waitMs = known?.retryAfterMs ?? FIRST_RETRY_MS * 2 ** run.modelFailures * (1 + Math.random() / 2);
  log.warn({ again }, `model call failed: ${messageOf(error)}`);
  return {
    case: "modelFailed",
    value: {
      failure: failure("MODEL_ERROR", messageOf(error)),
      billable: known?.billable ?? true,
      retryAtMs: again ? Date.now() + waitMs : undefined,
    },
  };
}

/** Deltas are a preview and are not stored. The `text` event that follows has the whole reply. */
function streamText({ context, run, agent }: Scene): { add(delta: string): void; stop(): void } {
  let text = "";
  let timer: NodeJS.Timeout | undefined;
  const send = (): void => {
    const about = {
      runId: run.started.id,
      agentId: agent.id,
      turn: run.turns + 1,
      time: new Date().toISOString(),
    };
    publishEvent(context.bus, create(EventSchema, { ...about, type: "text_delta", text: excerpt(text) }));
    text = "";
    timer = undefined;
  };
  return {
    add(delta) {
      text += delta;
      timer ??= setTimeout(send, DELTA_MS);
    },
    stop: () => clearTimeout(timer),
  };
}
