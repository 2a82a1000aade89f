import type { RunEvent } from "@watchbill/sdk";
import { createParser } from "eventsource-parser";
import { path, Refusal, send } from "./request.ts";

const RETRY_MS = 1000;
/** The gateway writes every 15 seconds, so a longer silence is a connection that died unnoticed. */
const SILENCE_MS = 40_000;

interface Follower {
  onEvent(event: RunEvent): void;
  /** Why events have stopped coming, or nothing once they come again. */
  onTrouble(error: Error | undefined): void;
}

function visibilityChange(signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { signal }));
}

/** Gives each stored event of a tree once, through any break, until the tree ends or the signal stops it. */
export async function followRun(id: string, follower: Follower, stop: AbortSignal): Promise<void> {
  let cursor = "";
  let ended = false;

  async function read(attempt: AbortController): Promise<void> {
    const signal = AbortSignal.any([stop, attempt.signal]);
    // A browser has six connections to a host for all its tabs, so a hidden one gives its own up.
    const changed = visibilityChange(signal);
    if (document.hidden) return void (await changed);
    void changed.then(() => attempt.abort());

    const headers: HeadersInit = cursor ? { "last-event-id": cursor } : {};
    const { body } = await send(path`/v1/runs/${id}/events`, { headers, signal });
    follower.onTrouble(undefined);
    const parser = createParser({
      onEvent(message) {
        const event: RunEvent = { plan: [], ...JSON.parse(message.data) };
        cursor = message.id || cursor;
        ended ||= event.type === "done" && event.runId === id;
        follower.onEvent(event);
      },
    });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    while (!ended) {
      const silence = setTimeout(() => attempt.abort(), SILENCE_MS);
      const chunk = await reader?.read().finally(() => clearTimeout(silence));
      if (chunk?.value === undefined) throw new Error("The stream ended before the run.");
      parser.feed(chunk.value);
    }
  }

  while (!ended && !stop.aborted) {
    const attempt = new AbortController();
    try {
      await read(attempt);
    } catch (error) {
      if (stop.aborted || attempt.signal.aborted) continue;
      follower.onTrouble(error as Error);
      if (error instanceof Refusal) return;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    } finally {
      attempt.abort();
    }
  }
}
