import { create } from "@bufbuild/protobuf";
import {
  ActionState,
  type Block,
  ChatMessageSchema,
  callId,
  Effect,
  type Entry,
  excerpt,
  type Finished,
  type Input,
  type Outcome,
  OutcomeSchema,
  type Replied,
  type Run,
  required,
  type Settled,
  StopReason,
  type ToolUse,
} from "@watchbill/protocol";
import { describeAction } from "./describe.ts";
import { addSpend, addUsage } from "./spend.ts";
import { awaitsPerson, openCall, type RunState } from "./state.ts";

/**
 * Applies one entry. There is no clock, randomness or I/O here, so every replica reaches the same state.
 * It changes the state in place, which keeps a long run linear.
 */
export function fold(run: RunState, { kind }: Entry): void {
  const { handedOver } = run;
  run.parked = kind.case === "parked";
  run.handedOver = kind.case === "handedOver";
  switch (kind.case) {
    case "briefed":
      run.briefed = kind.value;
      if (kind.value.skills) run.steering.push(kind.value.skills);
      break;
    case "prompted":
      closeTurn(run);
      run.reserved = kind.value.reserved;
      break;
    case "replied":
      reply(run, kind.value);
      break;
    case "modelFailed":
      release(run, { charge: kind.value.billable });
      run.modelFailures++;
      if (kind.value.retryAtMs === undefined) run.halt ??= kind.value.failure;
      else run.retryAtMs = kind.value.retryAtMs;
      break;
    case "judged": {
      const { callId, effect, approval } = kind.value;
      Object.assign(openCall(run, callId) ?? {}, { effect, approval, due: false });
      break;
    }
    case "delegated":
      Object.assign(openCall(run, kind.value.callId) ?? {}, { delegated: kind.value });
      break;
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

export function textOf(blocks: Block[]): string {
  return blocks.map(({ kind }) => (kind.case === "text" ? kind.value : "")).join("");
}

/** The calls that a reply asks for. One that was cut off or refused runs nothing. */
export function usesOf({ blocks, stop }: Pick<Replied, "blocks" | "stop">): ToolUse[] {
  if (stop !== StopReason.COMPLETE) return [];
  return blocks.flatMap(({ kind }) => (kind.case === "toolUse" ? [kind.value] : []));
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
    (call) => call.outcome || (call.effect <= Effect.READ && !call.delegated && !awaitsPerson(call)),
  );
}

function release(run: RunState, { charge }: { charge: boolean }): void {
  if (charge) run.spent = addSpend(run.spent, run.reserved);
  run.reserved = undefined;
}

function closeTurn(run: RunState): void {
  const results = run.calls.map(({ use, outcome }) => ({
    kind: {
      case: "toolResult" as const,
      value: { id: use.id, text: outcome?.text, isError: outcome?.isError },
    },
  }));
  const steering = run.steering.map((text) => ({ kind: { case: "text" as const, value: text } }));
  const blocks = [...results, ...steering];
  if (blocks.length > 0) run.transcript.push(create(ChatMessageSchema, { role: "user", blocks }));
  run.calls = [];
  run.steering = [];
  run.stop = StopReason.UNSPECIFIED;
}

function reply(run: RunState, replied: Replied): void {
  const { turn, blocks, usage, effects } = replied;
  run.transcript.push(create(ChatMessageSchema, { role: "assistant", blocks }));
  run.turns = turn;
  run.text = textOf(blocks) || run.text;
  run.stop = replied.stop;
  run.modelFailures = 0;
  run.calls = usesOf(replied).map((use, index) => ({
    id: callId(run.started.id, turn, index),
    use,
    effect: effects[index] ?? Effect.UNSPECIFIED,
  }));

  release(run, { charge: !usage });
  const tokens = usage ? usage.inputTokens + usage.outputTokens : 0;
  run.spent = addSpend(run.spent, { turns: 1, tokens, costUsd: usage?.costUsd });
  run.usage = addUsage(run.usage, usage);
  if (usage) run.counted = { tokens, messages: run.transcript.length };
}

function settle(run: RunState, settled: Settled): void {
  const call = openCall(run, settled.callId);
  if (!call) return;
  call.effect = settled.effect;
  call.outcome = required(settled.outcome, "outcome");
  if (run.started.applies) run.text = call.outcome.text;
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
