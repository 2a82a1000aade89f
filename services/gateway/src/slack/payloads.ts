import { z } from "zod";

interface Sent {
  user: string;
  channel: string;
  /** The workspace that it happened in, and the person's own if Slack names it. */
  teams: string[];
  ts: string;
}

export type Click = Sent & { kind: "click"; threadTs?: string; action: string; value: string };
export type Reply = Sent & { kind: "reply"; threadTs: string; text: string; appUser?: string };

// These become parts of subjects.
const id = z.string().regex(/^[A-Z0-9]{1,32}$/);
const ts = z.string().regex(/^\d{1,12}\.\d{1,6}$/);

const click = z
  .object({
    type: z.literal("block_actions"),
    user: z.object({ id, team_id: id.optional() }),
    team: z.object({ id }),
    container: z.object({ channel_id: id, message_ts: ts, thread_ts: ts.optional() }),
    actions: z.tuple([z.object({ action_id: z.string(), value: z.string() })]),
  })
  .transform(
    ({ user, team, container, actions: [action] }): Click => ({
      kind: "click",
      user: user.id,
      channel: container.channel_id,
      teams: [team.id, user.team_id ?? team.id],
      ts: container.message_ts,
      threadTs: container.thread_ts,
      action: action.action_id,
      value: action.value,
    }),
  );

const reply = z
  .object({
    type: z.literal("event_callback"),
    team_id: id,
    authorizations: z.array(z.object({ user_id: id, is_bot: z.boolean() })).default([]),
    event: z.object({
      type: z.literal("message"),
      // Edits, deletions and the like have other subtypes.
      subtype: z.enum(["thread_broadcast", "file_share"]).optional(),
      bot_id: z.null().optional(),
      user: id,
      user_team: id.optional(),
      channel: id,
      ts,
      thread_ts: ts,
      text: z.string(),
    }),
  })
  .transform(
    ({ team_id, authorizations, event }): Reply => ({
      kind: "reply",
      user: event.user,
      channel: event.channel,
      teams: [team_id, event.user_team ?? team_id],
      ts: event.ts,
      threadTs: event.thread_ts,
      text: event.text,
      appUser: authorizations.find(({ is_bot }) => is_bot)?.user_id,
    }),
  );

const payload = z.union([click, reply]);

/** A click on a button, or a person's new message in a thread. Anything else gives nothing. */
export function parsePayload(given: unknown): Click | Reply | undefined {
  return payload.safeParse(given).data;
}
