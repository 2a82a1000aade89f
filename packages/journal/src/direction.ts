import { create } from "@bufbuild/protobuf";
import { type Ask, BlockSchema, type Calls, type Directed, Effect, required } from "@watchbill/protocol";
import { unsigned } from "./conversation.ts";
import type { CallState, RunState } from "./state.ts";

function addCalls(run: RunState, { uses, ids, effects }: Calls, aside: boolean): CallState[] {
  const calls = uses.map((use, at) => ({
    id: required(ids[at], "call id"),
    use,
    effect: effects[at] ?? Effect.UNSPECIFIED,
    aside,
  }));
  run.calls.push(...calls);
  run.callCount += calls.length;
  return calls;
}

/** The conversation shows the calls that were run, which need not be the ones that the model made. */
function execute(run: RunState, calls: Calls): void {
  if (calls.replaced) {
    const uses = calls.uses.map((value) => create(BlockSchema, { kind: { case: "toolUse", value } }));
    run.reply = [...run.reply.filter(({ kind }) => kind.case !== "toolUse"), ...uses];
    required(run.transcript.at(-1), "reply").blocks = run.reply;
    run.counted = undefined;
  }
  run.held = undefined;
  run.code.turns.push({ blocks: run.reply, calls: addCalls(run, calls, false) });
}

function ask(run: RunState, { system, tools, window, note }: Ask): void {
  const briefed = required(run.briefed, "system prompt");
  if (system !== undefined) {
    const sizeBytes = briefed.sizeBytes - Buffer.byteLength(briefed.system) + Buffer.byteLength(system);
    run.briefed = { ...briefed, system, sizeBytes };
  }
  if (system !== undefined || tools) {
    run.transcript = unsigned(run.transcript);
    run.counted = undefined;
  }
  run.code.tools = tools?.names ?? run.code.tools;
  run.code.window = window ?? run.code.window;
  run.code.asking = { note };
  run.modelFailure = undefined;
}

/** Applies what an agent's code decided. */
export function direct(run: RunState, { state, commits, next }: Directed): void {
  const { code } = run;
  code.directives++;
  if (state !== undefined) Object.assign(code, { state, calls: [], turns: [] });
  run.commits.push(...commits);
  if (next.case === "call") code.calls.push(...addCalls(run, next.value, true));
  if (next.case === "execute") execute(run, next.value);
  if (next.case === "ask") ask(run, next.value);
}
