import { setTimeout as sleep } from "node:timers/promises";
import { isFault, isFinal, RunSchema } from "@watchbill/protocol";
import type { Run, RunEvent } from "./shapes.ts";
import { query, type Transport } from "./transport.ts";

export interface WaitOptions {
  /** Stops the waiting. The run goes on. */
  signal?: AbortSignal;
  /** How long a gateway that was lost may stay away. By default, a minute. */
  patienceMs?: number;
}

export interface StreamOptions extends WaitOptions {
  /** The cursor of the last event that the caller has. */
  after?: string;
}

const PATIENCE_MS = 60_000;
const PAUSE_MS = 250;

async function pause(signal: AbortSignal | undefined): Promise<void> {
  // The jitter keeps the clients of a gateway from all coming back at once.
  await sleep(PAUSE_MS * (1 + Math.random()), undefined, { signal }).catch(() => signal?.throwIfAborted());
}

/** A gateway that has never answered is more likely a wrong URL than an outage, so it is not waited for. */
async function patiently<T>(
  transport: Transport,
  options: WaitOptions,
  attempt: () => Promise<T>,
): Promise<T> {
  const untilMs = Date.now() + (options.patienceMs ?? PATIENCE_MS);
  for (; ; await pause(options.signal)) {
    try {
      return await attempt();
    } catch (error) {
      if (!isFault(error, "UNAVAILABLE") || !transport.known || Date.now() >= untilMs) throw error;
    }
  }
}

export function readRun(transport: Transport, id: string, options: WaitOptions): Promise<Run> {
  const path = `runs/${encodeURIComponent(id)}`;
  return patiently(transport, options, () => transport.json(RunSchema, path, { signal: options.signal }));
}

/** Gives each stored event once, however often the connection breaks. */
export async function* streamEvents(
  transport: Transport,
  id: string,
  options: StreamOptions,
): AsyncGenerator<RunEvent> {
  let { after } = options;
  let over = false;
  const open = (): Promise<AsyncGenerator<RunEvent>> =>
    transport.stream(`runs/${encodeURIComponent(id)}/events?${query({ after })}`, options.signal);

  for (; ; await pause(options.signal)) {
    const events = await patiently(transport, options, open);
    try {
      for await (const event of events) {
        after = event.cursor ?? after;
        yield event;
        if (event.type === "done" && event.runId === id) return;
      }
    } catch (error) {
      if (isFault(error, "UNAVAILABLE")) continue;
      throw error;
    }
    // Either the cursor is past the end, or the gateway closed early. A stream opened after the end tells which.
    if (over) return;
    over = isFinal((await readRun(transport, id, options)).status);
  }
}
