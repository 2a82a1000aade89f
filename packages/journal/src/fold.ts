import { create } from "@bufbuild/protobuf";
import {
  ActionState,
  ChatMessageSchema,
  callId,
  Effect,
  type Entry,
  excerpt,
  FINAL_TOOL,
  type Finished,
  type Input,
  type Judged,
  type ModelFailed,
  type Outcome,
  OutcomeSchema,
  parseArguments,
  type Replied,
  type Run,
  required,
  type Settled,
  StopReason,
} from "@watchbill/protocol";
import { closeTurn, splice, textOf, usesOf, withoutReasoning } from "./conversation.ts";
import { describeAction } from "./describe.ts";
import { direct } from "./direction.ts";
import { planAfter } from "./plan.ts";
import { addSpend, addUsage, NO_USAGE } from "./spend.ts";
import { awaitsPerson, openCall, type RunState } from "./state.ts";

/**
 * Applies one entry. There is no clock, randomness or I/O here, so every replica reaches the same state.
 * It changes the state in place, which keeps a long run linear.
 */
export function fold(run: RunState, { kind }: Entry): void {
  if (kind.case === "leased") run.leases.push(kind.value);
  // Whether a run is traced must not change how it goes.
  if (kind.case === "leased" || kind.case === "exported") return;
  const { handedOver } = run;
  run.parked = kind.case === "parked";
  run.handedOver = kind.case === "handedOver";
  switch (kind.case) {
    case "briefed":
      run.briefed = kind.value;
      if (kind.value.skills) run.steering.push(kind.value.skills);
      break;
    case "prompted":
      closeTurn(run, kind.value);
      run.code.asking = { note: "" };
      run.reserved = kind.value.reserved;
      run.prompted = kind.value;
      break;
    case "replied":
      reply(run, kind.value);
      break;
    case "modelFailed":
      modelFailed(run, kind.value);
      break;
    case "folded":
      splice(run, kind.value);
      break;
    case "directed":
      direct(run, kind.value);
      break;
    case "answered":
      run.answer = kind.value;
      break;
    case "asked":
      Object.assign(openCall(run, kind.value.id) ?? {}, { question: kind.value, due: false });
      break;
    case "judged":
      judged(run, kind.value);
      break;
    case "delegated": {
      const call = openCall(run, kind.value.callId);
      if (call)
        Object.assign(call, { delegated: kind.value, startMs: call.startMs ?? kind.value.timing?.startMs });
      break;
    }
    case "settled":
      settle(run, kind.value);
      break;
    case "received":
      receive(run, kind.value);
      break;
    case "resumed":
      if (run.reserved) release(run, { charge: true });
      else if (!handedOver && couldHavePrompted(run)) run.lostCalls++;
      break;
    case "charged":
      run.spent = addSpend(run.spent, kind.value);
      run.lostCalls--;
      break;
    case "patched":
      run.patch = kind.value;
      break;
    case "halted":
      run.halt ??= kind.value;
      break;
    case "parked":
      // A run parks only when it has nothing left to send.
      for (const call of run.calls) if (call.delegated) call.sent = run.halt ? "cancel" : "start";
      break;
    case "finished":
      run.finished = kind.value;
      break;
  }
}

/** Providers sign the history, so runs in flight depend on this wording. */
export function childOutcome({ status, text, error }: Run): Outcome {
  const failed = error && `The agent ended ${status} (${error.code}): ${error.message}`;
  const told = failed ? [failed, text].filter(Boolean).join("\nIts findings so far:\n") : text;
  return create(OutcomeSchema, { text: excerpt(told), isError: Boolean(failed) });
}

/** Only the results of reads may be unstored when a model call begins. */
function couldHavePrompted({ calls }: RunState): boolean {
  return calls.every(
    (call) =>
      call.outcome ||
      (call.effect <= Effect.READ && !call.delegated && !call.question && !awaitsPerson(call)),
  );
}

function release(run: RunState, { charge }: { charge: boolean }): void {
  if (charge) run.spent = addSpend(run.spent, run.reserved);
  run.reserved = undefined;
}

function modelFailed(run: RunState, failed: ModelFailed): void {
  release(run, { charge: failed.billable });
  run.modelFailures++;
  run.retryAtMs = failed.retryAtMs ?? 0;
  run.roomTokens = failed.overflowedAt || run.roomTokens;
  if (failed.retryAtMs === undefined) {
    run.modelFailure = failed.failure;
    run.code.asking = undefined;
  }
  if (failed.fallsBack) {
    run.transcript = withoutReasoning(run.transcript);
    Object.assign(run, { fellBack: true, modelFailures: 0, counted: undefined, roomTokens: undefined });
  }
}

function reply(run: RunState, replied: Replied): void {
  const { turn, usage, effects, stop, held } = replied;
  // Calls that will never have a result would spoil the conversation for a follow-up.
  const blocks = replied.blocks.filter(({ kind }) => stop === StopReason.COMPLETE || kind.case !== "toolUse");
  const text = textOf(blocks);
  const uses = usesOf(replied);
  run.transcript.push(create(ChatMessageSchema, { role: "assistant", blocks }));
  run.reply = blocks;
  run.turns = turn;
  run.text = text || run.text;
  run.plan = planAfter(run.plan, text);
  run.stop = stop;
  run.modelFailures = 0;
  run.held = held ? uses : undefined;
  run.calls = (held ? [] : uses).map((use, index) => ({
    id: callId(run.started.id, turn, index),
    use,
    effect: effects[index] ?? Effect.UNSPECIFIED,
  }));
  run.callCount = run.calls.length;
  run.code.asking = undefined;
  run.code.directives = 0;

  release(run, { charge: !usage });
  const tokens = usage ? usage.inputTokens + usage.outputTokens : 0;
  run.spent = addSpend(run.spent, { turns: 1, tokens, costUsd: usage?.costUsd });
  run.usage = addUsage(run.usage, usage ?? { ...NO_USAGE, costUsd: undefined });
  if (usage) run.counted = { tokens, messages: run.transcript.length };
}

function judged(run: RunState, { callId, effect, approval, timing }: Judged): void {
  const call = openCall(run, callId);
  if (!call) return;
  Object.assign(call, { effect, approval, due: false, judgedMs: timing?.endMs });
  call.startMs ??= timing?.startMs;
  if (approval) call.askedMs ??= timing?.endMs;
}

function settle(run: RunState, settled: Settled): void {
  const call = openCall(run, settled.callId);
  if (!call) return;
  call.effect = settled.effect;
  call.outcome = required(settled.outcome, "outcome");
  if (run.started.applies) run.text = call.outcome.text;
  // Steering may yet take the run on, and it must not lose this answer if it then fails.
  if (call.use.name === FINAL_TOOL && !call.outcome.isError) {
    const { answer } = parseArguments(call.use.arguments).values;
    run.text = typeof answer === "string" ? answer : JSON.stringify(answer ?? null);
  }
  if (call.outcome.state !== ActionState.UNSPECIFIED)
    run.actions.push(describeAction(run, call, call.outcome));
}

function collectChild(run: RunState, finished: Finished): void {
  const child = required(finished.run, "run");
  const call = openCall(run, child.id);
  if (!call) return;
  call.outcome = childOutcome(child);
  run.children.push(child);
  run.actions.push(...child.actions);
  run.usage = addUsage(run.usage, child.usage);
  run.spent = addSpend(addSpend(run.spent, finished.spent), { runs: 1 });
}

function receive(run: RunState, { id, kind }: Input): void {
  run.inputs.add(id);
  switch (kind.case) {
    case "decided":
      Object.assign(openCall(run, kind.value.callId) ?? {}, { decision: kind.value.decision });
      break;
    case "due":
      Object.assign(openCall(run, kind.value) ?? {}, { due: true });
      break;
    case "response": {
      const call = openCall(run, kind.value.callId);
      // An answer that comes second or late is still worth hearing.
      if (call && !call.response) call.response = kind.value;
      else run.steering.push(kind.value.text);
      break;
    }
    case "child":
      collectChild(run, kind.value);
      break;
    case "steer":
      run.steering.push(kind.value);
      break;
    case "cancel":
      run.halt ??= kind.value;
      break;
  }
}
