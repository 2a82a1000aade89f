import { setTimeout as sleep } from "node:timers/promises";
import { create } from "@bufbuild/protobuf";
import { ActionState, Effect, type Outcome, OutcomeSchema, Purpose } from "@watchbill/protocol";
import type { Invocation, Toolbox, ToolOutput } from "./toolbox.ts";

const PROBE_PAUSE_MS = 200;
const CHECK_FIRST = "It may or may not have taken effect. Check before doing it again.";

function outcome(state: ActionState, ...lines: string[]): Outcome {
  const isError = state === ActionState.FAILED || state === ActionState.UNCERTAIN;
  return create(OutcomeSchema, { state, isError, text: lines.filter(Boolean).join("\n") });
}

/** Asks until the probe passes or its time is up: a service takes a moment to show a fix. */
async function probe(toolbox: Toolbox, call: Invocation): Promise<ToolOutput | undefined> {
  const { probeSeconds } = await toolbox.traits(call.permit);
  if (probeSeconds === undefined) return undefined;
  const giveUpMs = Date.now() + probeSeconds * 1000;
  while (!call.signal.aborted) {
    const answer = await toolbox.probe(call);
    if (!call.signal.aborted && (!answer.isError || Date.now() >= giveUpMs)) return answer;
    await sleep(PROBE_PAUSE_MS);
  }
  return undefined;
}

export async function performRead(toolbox: Toolbox, call: Invocation): Promise<Outcome> {
  const { text, isError, sizeBytes, basis } = await (call.permit.purpose === Purpose.PREVIEW
    ? toolbox.preview(call)
    : toolbox.run(call));
  return create(OutcomeSchema, { text, isError, sizeBytes, basis });
}

export async function performEffect(toolbox: Toolbox, call: Invocation): Promise<Outcome> {
  const before = (await toolbox.traits(call.permit)).guarded ? await toolbox.preview(call) : undefined;
  if (before?.isError) {
    return {
      ...outcome(ActionState.DENIED, "Not run: its precondition does not hold.", before.text),
      isError: true,
      rule: "precondition",
    };
  }
  const output = await toolbox.run(call);
  return { ...(await assess(toolbox, call, output)), sizeBytes: output.sizeBytes ?? 0 };
}

/** The action's state comes from the command and its probe, never from anybody's words. */
async function assess(
  toolbox: Toolbox,
  call: Invocation,
  { text, isError, interrupted }: ToolOutput,
): Promise<Outcome> {
  if (isError && !interrupted) return outcome(ActionState.FAILED, text);

  const found = await probe(toolbox, call);
  if (found && !found.isError)
    return outcome(ActionState.VERIFIED, text, "Verified by its probe.", found.text);
  if (interrupted) return outcome(ActionState.UNCERTAIN, text, CHECK_FIRST);
  if (!found) return outcome(ActionState.ATTEMPTED, text);
  return outcome(ActionState.FAILED, text, "It ran, but its probe does not find the effect:", found.text);
}

/** What can be said of a call whose runner was lost. Nothing, if it should simply be repeated. */
export async function recover(
  toolbox: Toolbox,
  call: Invocation,
  mayRepeat: boolean,
): Promise<Outcome | undefined> {
  const lost = "The runner was lost during this call.";
  const found = await probe(toolbox, call);
  if (found && !found.isError)
    return outcome(ActionState.VERIFIED, lost, "Verified by its probe.", found.text);
  if (mayRepeat && call.permit.effect === Effect.IDEMPOTENT && !call.signal.aborted) {
    // If the precondition has gone, the lost attempt may be what removed it.
    if (!(await toolbox.traits(call.permit)).guarded || !(await toolbox.preview(call)).isError)
      return undefined;
  }
  return outcome(ActionState.UNCERTAIN, lost, CHECK_FIRST, found?.text ?? "");
}
