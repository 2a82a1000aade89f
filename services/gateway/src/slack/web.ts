import { setTimeout as sleep } from "node:timers/promises";
import {
  type Logger,
  LogLevel,
  WebAPIHTTPError,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebClient,
  type WebClientOptions,
} from "@slack/web-api";
import { DeliveryError } from "../deliveries/contract.ts";
import { within } from "./deadline.ts";

/** Makes a call to Slack's Web API, and throws only DeliveryErrors. */
export type Web = <T>(signal: AbortSignal, call: (client: WebClient) => Promise<T>) => Promise<T>;

export const CALL_MS_MAX = 10_000;
/** Slack takes about one message a second in a channel, so a short wait is routine. */
const WAIT_SECONDS_MAX = 2;
const WAITS_MAX = 2;

const NEW_TOKEN = "Install the app again, and give the gateway its tokens.";
const REMEDIES = new Map([
  ["not_in_channel", "Invite the app to the channel."],
  ["channel_not_found", "Check the channel's id, and invite the app to it."],
  ["is_archived", "Unarchive the channel, or name another."],
  ["missing_scope", "Give the app the scopes in its manifest, and install it again."],
  ["invalid_auth", NEW_TOKEN],
  ["token_revoked", NEW_TOKEN],
  ["account_inactive", NEW_TOKEN],
]);
/** Faults in the message itself. Somebody can put any other right, so those are tried again. */
const PERMANENT = new Set(["invalid_blocks", "msg_blocks_too_long", "msg_too_long"]);

const ignore = (): void => {};

/** The libraries would print to the console, with payloads and connection tickets. */
export const silent: Logger = {
  ...{ debug: ignore, info: ignore, warn: ignore, error: ignore, setLevel: ignore, setName: ignore },
  getLevel: () => LogLevel.ERROR,
};

/** One attempt at each call: the library's own retries would post a message twice. */
export function clientOptions(slackApiUrl: string, signal: AbortSignal): WebClientOptions {
  return {
    slackApiUrl,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    fetch: (url, init) => fetch(url, { ...init, signal: within(signal, CALL_MS_MAX) }),
  };
}

export function refusalOf(error: unknown): string | undefined {
  // The library puts a whole body here if it is not JSON.
  return error instanceof WebAPIPlatformError ? /^\w{1,80}$/.exec(error.data.error)?.[0] : undefined;
}

export function translate(error: unknown): DeliveryError {
  if (error instanceof WebAPIRateLimitedError)
    return new DeliveryError("Slack's rate limit was reached.", { retryAfterMs: error.retryAfter * 1000 });
  if (error instanceof WebAPIHTTPError) return new DeliveryError(`Slack answered ${error.statusCode}.`);
  const code = refusalOf(error);
  if (!code) return new DeliveryError("Slack did not answer. Check that the gateway can reach it.");
  const message = `Slack refused with ${code}. ${REMEDIES.get(code) ?? ""}`.trim();
  return new DeliveryError(message, { permanent: PERMANENT.has(code) });
}

export function createWeb(apiUrl: string, token: string): Web {
  return async (signal, call) => {
    const client = new WebClient(token, { ...clientOptions(apiUrl, signal), logger: silent });
    for (let waits = 0; ; waits++) {
      try {
        return await call(client);
      } catch (error) {
        const brief = error instanceof WebAPIRateLimitedError && error.retryAfter <= WAIT_SECONDS_MAX;
        if (!brief || waits === WAITS_MAX) throw translate(error);
        await sleep(error.retryAfter * 1000, undefined, { signal }).catch(ignore);
      }
    }
  };
}
