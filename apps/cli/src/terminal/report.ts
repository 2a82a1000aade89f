import { asksForAnybody, describeDemand } from "@watchbill/protocol";
import type { Action, Approval, Question, Run, Usage } from "@watchbill/sdk";
import { oneLine, paint, plain } from "./output.ts";
import { drawPlan } from "./plan.ts";
import { type Branch, drawTree } from "./tree.ts";

function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

export function tokensOf(usage: Usage | undefined): number {
  return (usage?.inputTokens ?? 0) + (usage?.outputTokens ?? 0);
}

function branchOf({ agentID, status, turns, usage, children }: Run): Branch {
  const detail = `${status}, ${count(turns, "turn")}, ${count(tokensOf(usage), "token")}`;
  return {
    status,
    label: `${oneLine(agentID, 60)}  ${paint("dim", detail)}`,
    children: children.map(branchOf),
  };
}

function actionLine({ id, state, tool, agentID, decidedBy, arguments: input }: Action): string {
  const by = decidedBy ? `${agentID}, decided by ${decidedBy}` : agentID;
  const line = `  ${state.padEnd(9)} ${oneLine(`${tool} ${JSON.stringify(input)}`, 100)}  ${paint("dim", `(${plain(by)})`)}`;
  return state === "proposed" ? `${line}\n            ${paint("dim", id)}` : line;
}

/** Fenced, so that no value can pass for our own lines. */
function field(name: string, value: unknown): string {
  const text = plain(typeof value === "string" ? value : JSON.stringify(value));
  return `    ${oneLine(name, 60)}: ${text.includes("\n") ? `\n${text.trimEnd()}`.replaceAll("\n", "\n    │ ") : text}`;
}

/** The whole of what is asked, with no argument cut. */
export function describeApproval(approval: Approval): string {
  const {
    id,
    lineage,
    tool,
    effect,
    rule,
    reason,
    expiresAt,
    diff,
    command,
    agentReason,
    requester,
    approvedBy,
  } = approval;
  const shown = Object.entries({
    "It would change": diff,
    "It runs": command,
    "The agent says": agentReason,
  });
  const needs = approval.needs.filter((demand) => !asksForAnybody(demand));
  return [
    `${paint("yellow", "Approval needed")}  ${id}`,
    `  ${plain(lineage.join(" → "))} wants to call ${paint("bold", plain(tool))} (${effect}) on ${plain(approval.resource)}, for ${plain(requester)}`,
    ...Object.entries(approval.arguments ?? {}).map(([name, value]) => field(name, value)),
    ...shown.flatMap(([name, text]) => (text ? [field(name, text).slice(2)] : [])),
    ...needs.map((demand) => `  It needs ${plain(describeDemand(demand))}.`),
    ...(approvedBy.length > 0 ? [`  Approved so far by ${plain(approvedBy.join(", "))}.`] : []),
    paint("dim", `  ${oneLine(`${rule}: ${reason}`, 1200)} Expires ${expiresAt}.`),
  ].join("\n");
}

export function describeQuestion({ id, agentID, text, options, expiresAt }: Question): string {
  return [
    `${paint("yellow", "Answer needed")}  ${id}`,
    field(`${agentID} asks`, text).slice(2),
    ...options.map((option) => field("Suggested", option)),
    paint("dim", `  Expires ${expiresAt}.`),
  ].join("\n");
}

export function describeRun(run: Run): string {
  const { id, text, error, actions, approvals, questions, output, plan, usage, traceId } = run;
  const cost = usage?.costUsd === undefined ? "cost unknown" : `$${usage.costUsd.toFixed(4)}`;
  const tokens = `${usage?.inputTokens.toLocaleString("en")} in, ${usage?.outputTokens.toLocaleString("en")} out`;
  const sections = [
    plain(text),
    output !== undefined && output !== text && `Output\n${plain(JSON.stringify(output, null, 2))}`,
    error && paint("red", plain(`${error.code}: ${error.message}`)),
    drawTree(branchOf(run)).join("\n"),
    plan.length > 0 && ["Plan", ...drawPlan(plan, 200)].join("\n"),
    actions.length > 0 && ["Actions", ...actions.map(actionLine)].join("\n"),
    run.patch && `Patch\n${plain(run.patch.replace(/\n$/, ""))}`,
    ...approvals.map(describeApproval),
    ...questions.map(describeQuestion),
    [`Run     ${id}`, `Tokens  ${tokens}, ${cost}`, `Trace   ${traceId}`].join("\n"),
  ];
  return sections.filter(Boolean).join("\n\n");
}
