import { create } from "@bufbuild/protobuf";
import type { Button, KnownBlock } from "@slack/web-api";
import {
  type Approval,
  describeDemand,
  required,
  type SlackCard,
  SlackCardSchema,
} from "@watchbill/protocol";
import { code, cut, footnote, heading, type Message, moment, prose, quote, sizeOf } from "./blocks.ts";
import type { Standing } from "./standing.ts";

/** Slack refuses blocks of more than about 13,000 characters in all, and the standing needs room too. */
const REQUEST_BYTES_MAX = 10_000;
const PART_BYTES_MAX = 1500;

function blocksOf(approval: Approval, show: (text: string) => string): KnownBlock[] {
  const { id, lineage, tool, effect, resource, command, diff, agentReason, reason, rule, needs } = approval;
  const facts = [
    `Effect: ${effect}${resource && ` on ${resource}`}`,
    `Why it needs approval: ${cut(reason, 500)} (${rule})`,
    `Needs: ${needs.map(describeDemand).join(", and ")}`,
    `Requester: ${approval.requester}`,
  ];
  return [
    heading(cut(`${lineage.join(" > ")} asks to run ${tool}`, 1000)),
    ...(agentReason.trim() ? [quote(cut(agentReason, 800))] : []),
    code("Arguments", show(JSON.stringify(approval.arguments ?? {}, undefined, 2))),
    ...(command ? [code("Command", show(command))] : []),
    ...(diff ? [code("Diff", show(diff))] : []),
    prose(cut(facts.join("\n"), 1200)),
    moment("Expires", approval.expiresAt),
    footnote(id),
  ];
}

export function cardOf(approval: Approval): SlackCard {
  const all = blocksOf(approval, (text) => text);
  const whole = sizeOf(all) <= REQUEST_BYTES_MAX;
  const { id, tool, agentId, needs, requester, expiresAt } = approval;
  return create(SlackCardSchema, {
    approval: { id, tool, agentId, needs, requester, expiresAt },
    blocks: JSON.stringify(whole ? all : blocksOf(approval, (text) => cut(text, PART_BYTES_MAX))),
    whole,
  });
}

/** `value` comes back with a click. */
export function requestMessage(card: SlackCard, standing: Standing, value: string): Message {
  const { agentId, tool } = required(card.approval, "approval");
  const button = (label: string, style: Button["style"]): Button => ({
    type: "button",
    action_id: label.toLowerCase(),
    text: { type: "plain_text", text: label },
    style,
    value,
  });
  const deny = button("Deny", "danger");
  const choices: KnownBlock[] = card.whole
    ? [{ type: "actions", elements: [button("Approve", "primary"), deny] }]
    : [
        prose("This is too long to show whole, so it cannot be approved here. Use `watchbill approvals`."),
        { type: "actions", elements: [deny] },
      ];
  return {
    text: `${agentId} asks to run ${tool}`,
    blocks: [
      ...JSON.parse(card.blocks),
      heading(cut(standing.text, 500)),
      ...(standing.pending ? choices : []),
    ],
  };
}
