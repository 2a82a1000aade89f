import { create } from "@bufbuild/protobuf";
import { type EntryInit, publishEvent, usesOf } from "@watchbill/journal";
import { EventSchema, excerpt, failure, messageOf, StopReason } from "@watchbill/protocol";
import type { Scene } from "../context.ts";
import { budgetOf, costOf } from "../core/budget.ts";
import type { Request } from "../core/step.ts";
import { knownEffect } from "../core/terms.ts";
import { estimateTokens, refit } from "../core/window.ts";
import { ModelError, type ModelReply } from "../models/index.ts";
import { termsOf } from "../terms.ts";

const ATTEMPTS_MAX = 5;
const FIRST_RETRY_MS = 500;
/** With a fallback model at hand, there is less reason to be patient. */
const BEFORE_FALLBACK = { attempts: 3, waitMs: 30_000 };
/** What is kept of a request that proved too long. */
const OVERFLOW_SHARE = 0.6;
/** Streamed text is gathered for this long, so that a token does not cost a message. */
const DELTA_MS = 50;

export async function askModel(scene: Scene, { outputTokensMax, ...prompted }: Request): Promise<void> {
  const { context, run, terms, signal, record } = scene;
  const { agent, model } = terms;
  const offered = run.code.tools;
  const startMs = Date.now();
  record({
    case: "prompted",
    value: { ...prompted, provider: model.provider, model: model.id, atMs: startMs },
  });
  const deltas = streamText(scene);
  try {
    const reply = await context.models.ask({
      model,
      system: run.briefed?.system ?? "",
      tools: offered ? agent.tools.filter(({ name }) => offered.includes(name)) : agent.tools,
      messages: run.transcript,
      outputTokensMax,
      signal,
      onText: deltas.add,
    });
    const entry = replied(scene, reply, startMs);
    // Prices follow the time of day, and a local server knows its context only once the model is loaded.
    Object.assign(terms, await termsOf(context, agent, model));
    record(entry);
  } catch (error) {
    if (!signal.aborted) record(failed(scene, error));
  } finally {
    deltas.stop();
  }
}

function replied(
  { run, terms, log }: Scene,
  { blocks, stop, usage }: ModelReply,
  startMs: number,
): EntryInit {
  const effects = usesOf({ blocks, stop }).map(({ name }) => knownEffect(terms.agent, name));
  const held = terms.agent.code !== undefined && stop === StopReason.COMPLETE;
  const turn = run.turns + 1;
  log.debug({ turn, calls: effects.length }, "model replied");
  const price = usage && terms.tariff(usage.inputTokens);
  const priced = usage && { ...usage, costUsd: price && costOf(usage, price) };
  return {
    case: "replied",
    value: { turn, blocks, stop, effects, held, usage: priced, timing: { startMs, endMs: Date.now() } },
  };
}

function failed({ run, terms, log }: Scene, error: unknown): EntryInit {
  const known = error instanceof ModelError ? error : undefined;
  const attempts = run.modelFailures + 1;
  const backoffMs = FIRST_RETRY_MS * 2 ** run.modelFailures * (1 + Math.random() / 2);
  const waitMs = known?.overflow ? 0 : (known?.retryAfterMs ?? backoffMs);
  const overflowedAt = known?.overflow ? estimateTokens(run) * OVERFLOW_SHARE : 0;
  const mayPass = overflowedAt ? refit({ ...run, roomTokens: overflowedAt }, terms) : known?.retryable;
  const again = Boolean(mayPass) && attempts < ATTEMPTS_MAX && Date.now() + waitMs < budgetOf(run).deadlineMs;
  const fallsBack =
    terms.agent.fallback !== undefined &&
    !run.fellBack &&
    (!again || attempts >= BEFORE_FALLBACK.attempts || waitMs > BEFORE_FALLBACK.waitMs);
  log.warn({ again, fallsBack }, `model call failed: ${messageOf(error)}`);
  return {
    case: "modelFailed",
    value: {
      failure: failure("MODEL_ERROR", messageOf(error)),
      billable: known?.billable ?? true,
      retryAtMs: fallsBack ? 0 : again ? Date.now() + waitMs : undefined,
      overflowedAt,
      fallsBack,
    },
  };
}

/** Deltas are a preview and are not stored. The `text` event that follows has the whole reply. */
function streamText({ context, run, terms }: Scene): { add(delta: string): void; stop(): void } {
  let text = "";
  let timer: NodeJS.Timeout | undefined;
  const send = (): void => {
    const about = {
      runId: run.started.id,
      agentId: terms.agent.id,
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
