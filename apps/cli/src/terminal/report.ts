import type { Action, Approval, Run, Usage } from "@watchbill/protocol";
import { oneLine, paint, plain } from "./output.ts";
import { type Branch, drawTree } from "./tree.ts";

function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

export function tokensOf(usage: Usage | undefined): number {
  return (usage?.inputTokens ?? 0) + (usage?.outputTokens ?? 0);
}

function branchOf({ agentId, status, turns, usage, children }: Run): Branch {
  const detail = `${status}, ${count(turns, "turn")}, ${count(tokensOf(usage), "token")}`;
  return {
    status,
    label: `${oneLine(agentId, 60)}  ${paint("dim", detail)}`,
    children: children.map(branchOf),
  };
}

function actionLine({ state, tool, agentId, decidedBy, arguments: input }: Action): string {
  const by = decidedBy ? `${agentId}, decided by ${decidedBy}` : agentId;
  return `  ${state.padEnd(9)} ${oneLine(`${tool} ${JSON.stringify(input)}`, 100)}  ${paint("dim", `(${plain(by)})`)}`;
}

/** The whole of what is asked, with nothing cut. Each value is fenced, so it cannot pass for our own lines. */
export function describeApproval({
  id,
  lineage,
  tool,
  effect,
  reason,
  expiresAt,
  arguments: input,
}: Approval): string {
  const values = Object.entries(input ?? {}).map(([name, value]) => {
    const text = plain(typeof value === "string" ? value : JSON.stringify(value));
    return `    ${oneLine(name, 60)}: ${text.includes("\n") ? `\n${text}`.replaceAll("\n", "\n    │ ") : text}`;
  });
  return [
    `${paint("yellow", "Approval needed")}  ${id}`,
    `  ${plain(lineage.join(" → "))} wants to call ${paint("bold", plain(tool))} (${effect})`,
    ...values,
    paint("dim", `  ${plain(reason)} Expires ${expiresAt}.`),
  ].join("\n");
}

export function describeRun(run: Run): string {
  const { id, text, error, actions, approvals, usage, traceId } = run;
  const cost = usage?.costUsd === undefined ? "cost unknown" : `$${usage.costUsd.toFixed(4)}`;
  const tokens = `${usage?.inputTokens.toLocaleString("en")} in, ${usage?.outputTokens.toLocaleString("en")} out`;
  const sections = [
    plain(text),
    error && paint("red", plain(`${error.code}: ${error.message}`)),
    drawTree(branchOf(run)).join("\n"),
    actions.length > 0 && ["Actions", ...actions.map(actionLine)].join("\n"),
    ...approvals.map(describeApproval),
    [`Run     ${id}`, `Tokens  ${tokens}, ${cost}`, `Trace   ${traceId}`].join("\n"),
  ];
  return sections.filter(Boolean).join("\n\n");
}
