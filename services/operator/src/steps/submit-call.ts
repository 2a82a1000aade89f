import { create } from "@bufbuild/protobuf";
import { type CallState, textOf } from "@watchbill/journal";
import { persist } from "@watchbill/platform";
import {
  ActionState,
  ARGUMENTS_BYTES_MAX,
  Effect,
  excerpt,
  GateService,
  Intent,
  isFault,
  messageOf,
  parseArguments,
  SubmitRequestSchema,
  type SubmitResponse,
  SubmitResponseSchema,
} from "@watchbill/protocol";
import type { Scene } from "../context.ts";
import { delegate } from "../core/child.ts";
import { kindOf } from "../core/terms.ts";
import { askUser } from "./ask-user.ts";
import { setTimer } from "./set-timer.ts";

const REASON_BYTES_MAX = 4096;

/** Takes a call to the gate, and records the answer. */
export async function submitCall(scene: Scene, call: CallState, intent: Intent): Promise<void> {
  const { context, run, roster, log, record } = scene;
  const startMs = Date.now();
  const { effect, answer, grounds } = await askGate(scene, call, intent);
  const timing = { startMs, endMs: Date.now() };
  const callId = call.id;
  log.debug({ callId, tool: call.use.name, answer: answer.case }, "gate answered");

  if (answer.case === "outcome") {
    // A call that is withdrawn while it runs is answered twice.
    if (!call.outcome)
      record({
        case: "settled",
        value: {
          callId,
          tool: call.use.name,
          effect,
          outcome: answer.value,
          grounds,
          timing,
        },
      });
  } else if (answer.case === "approval") {
    await setTimer(scene, Date.parse(answer.value.expiresAt), callId);
    if (!run.halt)
      record({ case: "judged", value: { callId, effect, approval: answer.value, grounds, timing } });
  } else if (intent === Intent.RUN && kindOf(scene.terms.agent, call.use.name) === "askUser") {
    await askUser(scene, call, timing);
  } else if (intent === Intent.RUN) {
    const child = await context.definitions.agent(roster, answer.value?.agent ?? "");
    const entry = delegate(run, call, { caller: scene.terms.agent, child }, Date.now());
    if (entry.case === "delegated") Object.assign(entry.value, { grounds, timing });
    if (!run.halt) record(entry);
  } else {
    record({ case: "judged", value: { callId, effect, timing } });
  }
}

async function askGate(scene: Scene, call: CallState, intent: Intent): Promise<SubmitResponse> {
  const { context, run, places, signal } = scene;
  const { id, use, decision } = call;
  if (Buffer.byteLength(use.arguments) > ARGUMENTS_BYTES_MAX) {
    return errorAnswer(parseArguments(use.arguments).problem, Effect.UNSPECIFIED, ActionState.UNSPECIFIED);
  }

  const { catalog, lineage, mode, workspaceId, persona, requester } = run.started;
  const request = create(SubmitRequestSchema, {
    call: {
      id,
      tool: use.name,
      arguments: use.arguments,
      catalog,
      lineage,
      mode,
      workspaceId,
      requester,
      only: !call.aside && run.code.tools ? { names: run.code.tools } : persona?.tools,
    },
    intent,
    decision,
    asked: call.approval !== undefined,
    reason: excerpt(textOf(run.reply), REASON_BYTES_MAX),
    traceparent: places.of(id),
  });
  // While the gate or the runner is away, the call waits. There is no other way to a tool.
  const passing = (error: unknown): boolean => isFault(error, "UNAVAILABLE", "STORAGE_FULL");
  return persist(() => context.client.call(GateService.method.submit, request), {
    passing,
    signal,
  }).catch((error: unknown) => {
    signal.throwIfAborted();
    const harmless = intent === Intent.JUDGE || call.effect === Effect.READ;
    const state = harmless ? ActionState.UNSPECIFIED : ActionState.UNCERTAIN;
    return errorAnswer(`The gate failed: ${messageOf(error)}`, call.effect, state);
  });
}

function errorAnswer(text: string | undefined, effect: Effect, state: ActionState): SubmitResponse {
  return create(SubmitResponseSchema, {
    effect,
    answer: { case: "outcome", value: { text, state, isError: true } },
  });
}
