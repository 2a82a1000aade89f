import type { KnownBlock } from "@slack/web-api";
import { agentOf, titleOf } from "@watchbill/journal";
import type { Action, Question, Run, Started } from "@watchbill/protocol";
import { code, cut, footnote, heading, link, type Message, moment, prose, quote } from "./blocks.ts";

const ANSWER_BYTES_MAX = 5000;
const ACTIONS_MAX = 10;
const OPTIONS_MAX = 10;

function byline(root: Started): string {
  const by = root.appliedBy || root.origin?.source || root.requester;
  return `${agentOf(root)} · run ${root.id} · from ${root.earlier ? root.requester : by}`;
}

export function opening(root: Started, hint: string): Message {
  const title = titleOf(root) || root.id;
  return {
    text: title,
    blocks: [heading(title), ...link(root.origin?.url ?? ""), footnote(byline(root)), footnote(hint)],
  };
}

/** For a run that joins a thread which is already there. */
export function sequel(root: Started): Message {
  const text = root.applies ? `Applying the proposal ${root.applies.id}` : "Continuing";
  return { text, blocks: [footnote(`${text} · ${byline(root)}`)] };
}

export function asking({ agentId, text, options, expiresAt }: Question, hint: string): Message {
  const suggestions = options.slice(0, OPTIONS_MAX).map((option) => `• ${cut(option, 300)}`);
  return {
    text: `${agentId} has a question`,
    blocks: [
      heading(`${agentId} has a question`),
      quote([cut(text, ANSWER_BYTES_MAX), ...suggestions].join("\n")),
      moment("It waits until", expiresAt),
      footnote(hint),
    ],
  };
}

function describeAction({ id, tool, state, decidedBy, arguments: given }: Action): string {
  const line = `${state}${decidedBy ? ` (${decidedBy})` : ""}: ${tool} ${JSON.stringify(given ?? {})}`;
  const shown = cut(line, 200).replaceAll("\n", " ");
  return state === "proposed" ? `${shown}\n  watchbill apply '${cut(id, 200)}'` : shown;
}

function actionsOf({ actions }: Run): KnownBlock[] {
  if (actions.length === 0) return [];
  // What somebody must look into is never the part that is left out.
  const urgency = ({ state }: Action): number => ["proposed", "failed", "uncertain"].indexOf(state);
  const shown = actions.length > ACTIONS_MAX ? actions.toSorted((a, b) => urgency(b) - urgency(a)) : actions;
  const lines = shown.slice(0, ACTIONS_MAX).map(describeAction);
  if (actions.length > ACTIONS_MAX) lines.push(`and ${actions.length - ACTIONS_MAX} more`);
  return [code("Actions", lines.join("\n"))];
}

function costOf({ usage }: Run): string {
  const tokens = `${((usage?.inputTokens ?? 0) + (usage?.outputTokens ?? 0)).toLocaleString("en")} tokens`;
  const cost = usage?.costUsd;
  return cost === undefined ? `${tokens}, price unknown` : `$${cost.toFixed(cost < 0.1 ? 4 : 2)}, ${tokens}`;
}

export function result(root: Started, run: Run): Message {
  const outcome = `${agentOf(root)} ${run.status === "cancelled" ? "was cancelled" : run.status}`;
  return {
    text: `${outcome}: ${titleOf(root)}`,
    blocks: [
      heading(outcome),
      ...(run.error ? [prose(`${run.error.code}: ${cut(run.error.message, 800)}`)] : []),
      ...(run.text.trim() ? [prose(cut(run.text, ANSWER_BYTES_MAX))] : []),
      ...actionsOf(run),
      footnote(`${costOf(run)} · watchbill runs show ${run.id}`),
    ],
  };
}
