import { isFinal } from "@watchbill/protocol";
import { type Client, type Run, Timeline } from "@watchbill/sdk";

/** A run as it stands, and how it came to stand so. */
export interface History {
  run: Run;
  timeline: Timeline;
}

export function runsOf(run: Run): Run[] {
  return [run, ...run.children.flatMap(runsOf)];
}

export async function readHistory(client: Client, id: string): Promise<History> {
  const run = await client.run(id);
  const timeline = new Timeline();
  for await (const event of client.history(id)) timeline.add(event);
  const endedMeanwhile = timeline.lanes.get(id)?.endMs !== undefined && !isFinal(run.status);
  return { run: endedMeanwhile ? await client.run(id) : run, timeline };
}
