import type { WebClient } from "@slack/web-api";
import { required, type SlackCard, type SlackRecord } from "@watchbill/protocol";
import { type Message, onWire, prose } from "./blocks.ts";
import type { Visit } from "./context.ts";
import { once, type Root, tokenOf } from "./records.ts";

interface Posting {
  key: string;
  root: Root;
  /** Absent for the message that opens a thread. */
  threadTs?: string;
  message: Message;
  card?: SlackCard;
}

const EVENT_TYPE = "watchbill_notice";
/** How far our clock may be ahead of Slack's. */
const SKEW_MS = 120_000;

async function findMarked(
  client: WebClient,
  { mark, threadTs, ...range }: { mark: string; threadTs?: string; channel: string; oldest: string },
): Promise<string | undefined> {
  let cursor: string | undefined;
  do {
    const query = { ...range, cursor, limit: 200, include_all_metadata: true };
    const page = await (threadTs
      ? client.conversations.replies({ ...query, ts: threadTs })
      : client.conversations.history(query));
    for (const { ts, metadata } of page.messages ?? [])
      if (metadata?.event_type === EVENT_TYPE && Object(metadata.event_payload).mark === mark) return ts;
    cursor = page.response_metadata?.next_cursor;
  } while (cursor);
  return undefined;
}

/** Slack has no idempotency key, so each message is marked, and a second attempt first looks for the mark. */
export function postOnce(
  visit: Visit,
  { key, root, threadTs, message, card }: Posting,
): Promise<SlackRecord> {
  const { web, channel } = visit;
  return once(visit, { key, root }, async ({ repeated, record, signal }) => {
    const mark = tokenOf(key, record.firstMs);
    const oldest = ((record.firstMs - SKEW_MS) / 1000).toFixed(6);
    const post = async (client: WebClient): Promise<string | undefined> => {
      const posted = await client.chat.postMessage({
        ...onWire(message),
        ...{ channel, thread_ts: threadTs, mrkdwn: false, unfurl_links: false, unfurl_media: false },
        metadata: { event_type: EVENT_TYPE, event_payload: { mark } },
      });
      return posted.ts;
    };
    const found =
      repeated && (await web(signal, (client) => findMarked(client, { mark, threadTs, channel, oldest })));
    const ts = found || required(await web(signal, post), "ts");
    // One that was found shows an earlier attempt's standing.
    return { ts, threadTs: threadTs ?? ts, card: card && found ? { ...card, shown: "" } : card };
  });
}

/** Says something that only this person sees. */
export async function tell(
  { web, channel, signal }: Visit,
  { user, threadTs }: { user: string; threadTs?: string },
  text: string,
): Promise<void> {
  const message = onWire({ text, blocks: [prose(text)] });
  await web(signal, (client) =>
    client.chat.postEphemeral({ ...message, channel, user, thread_ts: threadTs }),
  );
}
