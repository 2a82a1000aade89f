import { isFinal } from "@watchbill/protocol";
import { type Client, type Run, type RunEvent, Timeline } from "@watchbill/sdk";

/** A run as it stands, and how it came to stand so. */
export interface History {
  run: Run;
  timeline: Timeline;
  /** The events stopped coming before they had caught up with the run. */
  partial: boolean;
}

const STALL_MS = 10_000;
const QUIET_MS = 200;
const LINGER_MS = 2000;

export function runsOf(run: Run): Run[] {
  return [run, ...run.children.flatMap(runsOf)];
}

/** The events that must have been stored for the run to stand as it does. */
function landmarksOf(root: Run): Set<string> {
  return new Set([
    `run_start ${root.id}`,
    ...runsOf(root).flatMap(({ id, status, turns }) => {
      if (isFinal(status)) return [`done ${id}`];
      return turns > 0 ? [`turn_complete ${id} ${turns}`] : [];
    }),
    ...root.approvals.map(({ id }) => `approval_requested ${id}`),
    ...root.questions.map(({ id }) => `question_asked ${id}`),
  ]);
}

function landmarkOf({ type, callId, runId, turn }: RunEvent): string {
  // Its parent knows that a child has ended even if the child never began.
  if (type === "child_end") return `done ${callId}`;
  return `${type} ${callId ?? runId}${turn ? ` ${turn}` : ""}`;
}

/** The stream of an unfinished run has no end, so it is left once it has caught up and fallen quiet. */
export async function readHistory(client: Client, id: string): Promise<History> {
  const run = await client.run(id);
  const timeline = new Timeline();
  const awaited = landmarksOf(run);
  const enough = new AbortController();
  const stop = (): void => enough.abort();
  let silence = setTimeout(stop, STALL_MS);
  let linger: NodeJS.Timeout | undefined;
  try {
    for await (const event of client.events(id, { signal: enough.signal, patienceMs: 0 })) {
      if (!event.cursor) continue;
      timeline.add(event);
      awaited.delete(landmarkOf(event));
      clearTimeout(silence);
      silence = setTimeout(stop, awaited.size > 0 ? STALL_MS : QUIET_MS);
      if (awaited.size === 0) linger ??= setTimeout(stop, LINGER_MS);
    }
  } catch (error) {
    if (!enough.signal.aborted) throw error;
  } finally {
    clearTimeout(silence);
    clearTimeout(linger);
  }
  const ended = timeline.lanes.get(id)?.endMs !== undefined;
  return {
    run: ended && !isFinal(run.status) ? await client.run(id) : run,
    timeline,
    partial: !ended && awaited.size > 0,
  };
}
