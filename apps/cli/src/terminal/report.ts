import { asksForAnybody, describeDemand, isFinal } from "@watchbill/protocol";
import type { Action, Approval, Question, Run, Timeline } from "@watchbill/sdk";
import { budgetUsed, count, describeUsage, tokensOf } from "../report/figures.ts";
import { fit, oneLine, paint, plain, widthOf } from "./output.ts";
import { drawPlan } from "./plan.ts";
import { type Branch, drawTree } from "./tree.ts";
import { drawWaterfall } from "./waterfall.ts";

export { tokensOf };

/** Room for 200 agents. */
const ROWS_MAX = 220;
const WAITING_MAX = 20;

function branchOf({ agentID, status, turns, usage, children }: Run): Branch {
  const detail = `${status}, ${count(turns, "turn")}, ${count(tokensOf(usage), "token")}`;
  return {
    status,
    label: `${oneLine(agentID, 60)}  ${paint("dim", detail)}`,
    children: children.map(branchOf),
  };
}

function actionLine({ id, tool, agentID, decidedBy, arguments: input, ...action }: Action): string {
  const state = action.application?.state ?? action.state;
  const room = widthOf(process.stdout) - 12;
  const call = fit(`${tool} ${JSON.stringify(input)}`, room).trimEnd();
  const by = `(${oneLine(decidedBy ? `${agentID}, decided by ${decidedBy}` : agentID, 400)})`;
  const below = "\n".padEnd(13);
  const line = `  ${state.padEnd(9)} ${call}${call.length + by.length + 2 > room ? below : "  "}${paint("dim", by)}`;
  return state === "proposed" ? line + below + paint("dim", id) : line;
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

function budgetLine(run: Run, width: number): string {
  const used = budgetUsed(run);
  const line = `Budget  ${used.join(", ")}`;
  return line.length > width
    ? `Budget  ${used.slice(0, 2).join(", ")},\n        ${used.slice(2).join(", ")}`
    : line;
}

/** With a timeline, the tree has every call in it, as a waterfall. */
export function describeRun(run: Run, timeline?: Timeline): string {
  const { id, status, text, error, actions, approvals, questions, output, plan, usage, traceId } = run;
  const width = widthOf(process.stdout);
  const tree = timeline ? drawWaterfall(timeline, { width, rowsMax: ROWS_MAX }) : drawTree(branchOf(run));
  const waiting = [...approvals.map(describeApproval), ...questions.map(describeQuestion)];
  const sections = [
    timeline && !isFinal(status) && paint("yellow", `No conclusion yet: the run is ${status}.`),
    plain(text),
    output !== undefined && output !== text && `Output\n${plain(JSON.stringify(output, null, 2))}`,
    error && paint("red", plain(`${error.code}: ${error.message}`)),
    tree.join("\n"),
    plan.length > 0 && ["Plan", ...drawPlan(plan, timeline ? width - 10 : 200)].join("\n"),
    actions.length > 0 && ["Actions", ...actions.map(actionLine)].join("\n"),
    run.patch && `Patch\n${plain(run.patch.replace(/\n$/, ""))}`,
    ...waiting.slice(0, WAITING_MAX),
    waiting.length > WAITING_MAX && `${waiting.length - WAITING_MAX} more wait. --json has them all.`,
    [
      `Run     ${id}`,
      `Tokens  ${describeUsage(usage)}`,
      ...(timeline && run.budget ? [budgetLine(run, width)] : []),
      `Trace   ${traceId}`,
    ].join("\n"),
  ];
  return sections.filter(Boolean).join("\n\n");
}
