import { create } from "@bufbuild/protobuf";
import { persist } from "@watchbill/platform";
import { DecideApprovalRequestSchema, Fault, isFault, type SlackRecord } from "@watchbill/protocol";
import type { Caller } from "../api/contract.ts";
import { refreshCard } from "./cards.ts";
import type { SlackContext, Visit } from "./context.ts";
import { type Click, parsePayload, type Reply } from "./payloads.ts";
import { tell } from "./post.ts";
import { isKept, read } from "./records.ts";
import { passOn } from "./replies.ts";
import { speechOf } from "./speech.ts";
import { latestIn, takesPlainReplies } from "./threads.ts";

type Acknowledge = () => Promise<void>;

const POSTING_MS = 1000;
const CARD_KEY = /^card\.[0-9a-f]{32}\.[0-9a-f]{32}$/;

function callerOf({ slack, people, signal }: Visit, { user, teams }: Click | Reply): Caller {
  const person = people.get(user);
  if (person && teams.every((team) => team === slack.workspace)) return { ...person, signal };
  throw new Fault("FORBIDDEN", `Watchbill does not know you. Ask its admin to add ${user} to slack.users.`);
}

/** Asking again would get the same answer. */
function isRefusal(error: unknown): error is Fault {
  return error instanceof Fault && error.httpStatus < 500;
}

/** A message can be seen a moment before its record says that it was posted. */
async function readPosted(visit: Visit, key: string): Promise<SlackRecord | undefined> {
  const record = await read(visit, key);
  if (!record || record.done) return record;
  throw new Fault("CONFLICT", "This request is still being posted. Click again soon.");
}

async function decide(visit: Visit, click: Click): Promise<void> {
  const caller = callerOf(visit, click);
  const approve = click.action === "approve";
  const record = await persist(() => readPosted(visit, click.value), {
    passing: (error) => isFault(error, "CONFLICT"),
    forMs: POSTING_MS,
  });
  if (!record?.card?.approval || record.ts !== click.ts || !(await isKept(visit, record)))
    throw new Fault("NOT_FOUND", "This request is no longer kept.");
  if (approve && !record.card.whole)
    throw new Fault("FORBIDDEN", "This request is not shown whole, so it cannot be approved here.");
  const { id } = record.card.approval;
  await visit.api.decideApproval(create(DecideApprovalRequestSchema, { id, approve }), caller);
}

async function onClick(visit: Visit, click: Click, acknowledge: Acknowledge): Promise<void> {
  if (!CARD_KEY.test(click.value) || !["approve", "deny"].includes(click.action)) return acknowledge();
  try {
    await decide(visit, click);
    await acknowledge();
  } catch (error) {
    if (!isRefusal(error)) {
      // Slack does not send a click again.
      await tell(visit, click, "Your decision may not have been stored. Click again.");
      throw error;
    }
    await acknowledge();
    await tell(visit, click, error.message);
  }
  await refreshCard(visit, click.value);
}

async function onReply(visit: Visit, reply: Reply, acknowledge: Acknowledge): Promise<void> {
  const speech = speechOf(reply);
  const heeded = speech && (speech.to === "app" || takesPlainReplies(visit));
  const root = heeded && (await latestIn(visit, reply.threadTs));
  if (!root) return acknowledge();
  let answer: string | undefined;
  try {
    answer = await passOn(visit, { reply, speech, root, caller: callerOf(visit, reply) });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    // Strangers are only chatting, unless they address the app.
    if (speech.to === "app" || error.code !== "FORBIDDEN") answer = error.message;
  }
  await acknowledge();
  if (answer) await tell(visit, reply, answer);
}

/** An envelope is acknowledged once its effect is stored, and before anything is said to Slack about it. */
export async function receive(
  context: SlackContext,
  payload: unknown,
  acknowledge: Acknowledge,
): Promise<void> {
  const sent = parsePayload(payload);
  if (!sent || !context.slack.channels.some(({ id }) => id === sent.channel)) return acknowledge();
  const visit = { ...context, channel: sent.channel, signal: context.stopping };
  return sent.kind === "click" ? onClick(visit, sent, acknowledge) : onReply(visit, sent, acknowledge);
}
