import { toJson } from "@bufbuild/protobuf";
import { ValueSchema } from "@bufbuild/protobuf/wkt";
import {
  type CallState,
  lastTurn,
  type RunState,
  reasoningOf,
  requestOf,
  type Turn,
  textOf,
} from "@watchbill/journal";
import { actionStateName, type ToolReport, type TurnReport, type View } from "@watchbill/protocol";
import { offerIn } from "../core/answer.ts";
import { reserve } from "../core/budget.ts";
import type { Terms } from "../core/terms.ts";
import { callsIn, messagesOf, toolCallOf } from "./messages.ts";

function reportOf({ use, outcome }: CallState): ToolReport {
  const state = outcome?.state ? { state: actionStateName(outcome.state) } : {};
  return { ...toolCallOf(use), text: outcome?.text ?? "", isError: outcome?.isError ?? false, ...state };
}

function turnReportOf(turn: Turn, terms: Terms): TurnReport {
  const { blocks, calls } = turn;
  const response = { content: textOf(blocks), reasoning: reasoningOf(blocks), tool_calls: callsIn(blocks) };
  const report = { response, results: calls.map(reportOf) };
  const offer = offerIn(turn, terms);
  if (!offer || "flaw" in offer) return report;
  const { text, output } = offer.answer;
  return { ...report, answer: output ? { text, output: toJson(ValueSchema, output) } : { text } };
}

function phaseOf(run: RunState): View["phase"] {
  if (run.modelFailure) return "failed";
  if (run.held) return "replied";
  return run.turns === 0 ? "start" : "executed";
}

/** Copies, so that code cannot change the run by changing what it is shown. */
export function viewOf(run: RunState, terms: Terms): View {
  const { started, code } = run;
  const turn = lastTurn(run);
  const turnsLeft = "refused" in reserve(run, terms, "") ? 0 : started.maxIterations - run.turns;
  return {
    run: { id: started.id, agent: terms.agent.id, requester: started.requester, turns: run.turns, turnsLeft },
    steered: run.steering.length > 0,
    input: { text: requestOf(started), context: structuredClone(started.context ?? {}) },
    system: run.briefed?.system ?? "",
    tools: terms.agent.tools.map(({ name, description }) => ({ name, description })),
    history: () => run.transcript.flatMap(messagesOf),
    phase: phaseOf(run),
    turn: turn && turnReportOf(turn, terms),
    failure: run.modelFailure?.message,
    state: code.state === undefined ? undefined : JSON.parse(code.state),
    calls: code.calls.map(reportOf),
    turns: code.turns.map((one) => turnReportOf(one, terms)),
  };
}
