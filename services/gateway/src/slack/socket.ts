import { setTimeout as sleep } from "node:timers/promises";
import { SocketModeClient } from "@slack/socket-mode";
import type { Running } from "@watchbill/platform";
import type { SlackContext } from "./context.ts";
import { CALL_MS_MAX, clientOptions, silent, translate } from "./web.ts";

type Receiver = (payload: unknown, acknowledge: () => Promise<void>) => Promise<void>;

const PAUSE_MS_MIN = 250;
const PAUSE_MS_MAX = 30_000;
/** A connection that lasted this long is replaced at once. */
const STEADY_MS = 5000;

/** Keeps a Socket Mode connection open. The library's own reconnection throws where nobody can catch it. */
export function listen({ slack, log }: SlackContext, appToken: string, receive: Receiver): Running {
  const stop = new AbortController();
  const { signal } = stop;
  const handling = new Set<Promise<void>>();
  let client: SocketModeClient | undefined;

  async function connectOnce(): Promise<void> {
    const socket = new SocketModeClient({
      appToken,
      logger: silent,
      autoReconnectEnabled: false,
      clientOptions: clientOptions(slack.apiUrl, signal),
    });
    client = socket;
    socket.on("slack_event", ({ body, ack }: { body: unknown; ack(): Promise<void> }) => {
      // What is not acknowledged comes again, perhaps to another gateway.
      if (signal.aborted) return;
      const handled = receive(body, () =>
        ack().catch(() => log.warn("an acknowledgement did not reach Slack")),
      )
        .catch((error: unknown) => log.warn({ err: error }, "a Slack event was not handled"))
        .finally(() => handling.delete(handled));
      handling.add(handled);
    });
    const closed = new Promise((resolve) => socket.once("disconnected", resolve));
    const noHello = setTimeout(() => void socket.disconnect(), 2 * CALL_MS_MAX);
    await socket.start().finally(() => clearTimeout(noHello));
    log.info("connected to Slack");
    await closed;
  }

  const looping = (async (): Promise<void> => {
    for (let pauseMs = 0; !signal.aborted; await sleep(pauseMs, undefined, { signal }).catch(() => {})) {
      const sinceMs = Date.now();
      const longerMs = Math.min(PAUSE_MS_MAX, Math.max(PAUSE_MS_MIN, 2 * pauseMs));
      try {
        await connectOnce();
        pauseMs = Date.now() - sinceMs < STEADY_MS ? longerMs : 0;
      } catch (error) {
        const { message, retryAfterMs = 0 } = translate(error);
        pauseMs = Math.max(longerMs, retryAfterMs);
        if (!signal.aborted) log.warn({ problem: message, pauseMs }, "cannot connect to Slack");
      }
    }
  })();

  return {
    async stop() {
      stop.abort();
      await Promise.all(handling);
      await client?.disconnect();
      await looping;
    },
  };
}
