import { readStarted } from "@watchbill/journal";
import { rootOf, type Started } from "@watchbill/protocol";
import type { Visit } from "./context.ts";
import { opening, sequel } from "./messages.ts";
import { postOnce } from "./post.ts";
import { type Root, read, revise, rootToken, tokenOf } from "./records.ts";

export function takesPlainReplies({ slack, channel }: Visit): boolean {
  return slack.channels.some(({ id, replies }) => id === channel && replies === "plain");
}

function hintFor(visit: Visit): string {
  if (!takesPlainReplies(visit)) return "Mention this app in the thread to steer the run, or to continue it.";
  const minutes = visit.slack.followUpMinutes;
  return (
    `A reply steers the run${minutes ? `, or continues it within ${minutes} minutes of its end` : ""}. ` +
    "To talk among yourselves, mention somebody or start with //."
  );
}

/** The run that a reply in this thread is for. */
export async function latestIn(visit: Visit, threadTs: string): Promise<Root | undefined> {
  const record = await read(visit, `thread.${threadTs}`);
  return record && { id: record.runId, atMs: record.runAtMs };
}

export function advance(visit: Visit, threadTs: string, { id, atMs }: Root): Promise<void> {
  return revise(visit, `thread.${threadTs}`, ({ runAtMs }) =>
    atMs > runAtMs ? { runId: id, runAtMs: atMs } : undefined,
  );
}

async function introduce(visit: Visit, root: Started): Promise<string> {
  const key = `start.${rootToken(root)}`;
  const known = await read(visit, key);
  if (known?.done) return known.threadTs;
  const join = async (threadTs: string): Promise<string> =>
    (await postOnce(visit, { key, root, threadTs, message: sequel(root) })).threadTs;

  const earlierId = root.earlier?.id ?? (root.applies && rootOf(root.applies.id));
  const earlier = earlierId ? await readStarted(visit, earlierId) : undefined;
  // A later run under that id is a stranger.
  if (earlier && earlier.atMs < root.atMs) return join(await threadOf(visit, earlier));

  const incident = root.origin?.incident;
  const first = await postOnce(visit, {
    key: incident ? `incident.${tokenOf(incident)}` : key,
    root,
    message: opening(root, hintFor(visit)),
  });
  return first.runId === root.id ? first.threadTs : join(first.threadTs);
}

/** The tree's thread. Notices come in any order, so whichever is first opens it. */
export async function threadOf(visit: Visit, root: Started): Promise<string> {
  const threadTs = await introduce(visit, root);
  // A run that applies a proposal has no model to talk to.
  if (!root.applies) await advance(visit, threadTs, root);
  return threadTs;
}
