import { type Approval, SlackRecordSchema } from "@watchbill/protocol";
import { onWire } from "./blocks.ts";
import type { Visit } from "./context.ts";
import { postOnce } from "./post.ts";
import { addressOf, type Root, read, revise, rootToken, tokenOf } from "./records.ts";
import { cardOf, requestMessage } from "./request.ts";
import { standingOf } from "./standing.ts";
import { refusalOf } from "./web.ts";

function keyOf(root: Root, approvalId: string): string {
  return `card.${rootToken(root)}.${tokenOf(approvalId)}`;
}

export async function postCard(
  visit: Visit,
  { root, threadTs, approval }: { root: Root; threadTs: string; approval: Approval },
): Promise<void> {
  const key = keyOf(root, approval.id);
  const standing = await standingOf(visit, approval);
  const card = { ...cardOf(approval), shown: standing.text };
  await postOnce(visit, { key, root, threadTs, card, message: requestMessage(card, standing, key) });
}

/** Rewrites the message until it is right: another gateway's older news may land after ours. */
export async function refreshCard(visit: Visit, key: string): Promise<void> {
  const { card, ts = "" } = (await read(visit, key)) ?? {};
  if (!card?.approval) return;
  for (let { shown } = card; ; ) {
    const standing = await standingOf(visit, card.approval);
    if (standing.text === shown) return;
    const message = onWire(requestMessage(card, standing, key));
    await visit.web(visit.signal, (client) =>
      client.chat.update({ ...message, channel: visit.channel, ts }).catch((error: unknown) => {
        if (refusalOf(error) !== "message_not_found") throw error;
      }),
    );
    shown = standing.text;
    await revise(visit, key, ({ done }) => (done ? { card: { ...card, shown } } : undefined));
  }
}

export async function refreshCards(visit: Visit, root: Root): Promise<void> {
  const all = addressOf(visit, `card.${rootToken(root)}.*`);
  for await (const { value } of visit.store.oldestFirst(all, SlackRecordSchema))
    if (value.card?.approval) await refreshCard(visit, keyOf(root, value.card.approval.id));
}
