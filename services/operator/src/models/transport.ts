// The SDKs write each request and undici carries it. Global fetch and web streams cost more per call,
// and would follow redirects.
import { StringDecoder } from "node:string_decoder";
import { messageOf } from "@watchbill/protocol";
import { createParser } from "eventsource-parser";
import { Agent, type Dispatcher, request } from "undici";
import { ModelError } from "./contract.ts";
import type { Endpoint } from "./endpoint.ts";
import { brokenOff, notAModel, refused, unreachable } from "./failures.ts";

const REPLY_BYTES_MAX = 64 * 1024 * 1024;

const dispatcher = new Agent({ keepAliveTimeout: 30_000 });
const accepted = new Response();

/** An SDK passes these on to its `fetch`, which is how one client serves many calls. */
interface FetchOptions {
  redirect: "manual";
  send(url: string, init: RequestInit): Promise<void>;
}

/** For both SDKs' clients. Whatever is left out, they would read from `process.env`. */
export const clientOptions = {
  maxRetries: 0,
  logLevel: "off",
  async fetch(url: unknown, init?: RequestInit): Promise<Response> {
    await (init as FetchOptions).send(String(url), init ?? {});
    return accepted;
  },
} as const;

interface Exchange {
  endpoint: Endpoint;
  signal: AbortSignal;
  silenceMsMax: number;
  start(options: { fetchOptions: FetchOptions }): { asResponse(): Promise<Response> };
  /** Gets each event's data, or the whole body from a server that does not stream. True ends the reply. */
  onData(data: string): boolean;
}

async function open({ endpoint, signal, silenceMsMax, start }: Exchange): Promise<Dispatcher.ResponseData> {
  // The outcome goes round the SDK, which would drop the words of many servers' errors.
  let outcome: Dispatcher.ResponseData | string = "nothing was sent";
  async function send(url: string, init: RequestInit): Promise<void> {
    outcome = await request(url, {
      dispatcher,
      method: "POST",
      headers: init.headers as Headers,
      body: init.body as string,
      signal,
      headersTimeout: silenceMsMax,
      bodyTimeout: silenceMsMax,
    }).catch((error) => messageOf(error) || String(error.code));
  }
  await start({ fetchOptions: { redirect: "manual", send } }).asResponse();
  if (typeof outcome === "string") throw unreachable(endpoint, outcome);
  return outcome;
}

/** Settles when `onText` returns true or the body ends. The rest is drained, so the connection is reused. */
function read({ body }: Dispatcher.ResponseData, onText: (text: string) => boolean): Promise<void> {
  return new Promise((resolve, reject) => {
    const decoder = new StringDecoder();
    let sizeBytes = 0;
    body.on("error", reject).on("end", resolve);
    body.on("data", (bytes: Buffer) => {
      try {
        sizeBytes += bytes.length;
        if (sizeBytes > REPLY_BYTES_MAX) throw new Error(`it passed the limit of ${REPLY_BYTES_MAX} bytes`);
        if (onText(decoder.write(bytes))) resolve();
      } catch (error) {
        reject(error);
        body.destroy();
      }
    });
  });
}

async function readWhole(response: Dispatcher.ResponseData): Promise<string> {
  let whole = "";
  await read(response, (text) => {
    whole += text;
    return false;
  });
  return whole;
}

async function receive(response: Dispatcher.ResponseData, { endpoint, onData }: Exchange): Promise<void> {
  if (response.statusCode >= 300)
    throw refused(endpoint, await readWhole(response).catch(() => ""), response);
  const type = String(response.headers["content-type"]);
  if (type.startsWith("application/json")) return void onData(await readWhole(response));
  if (type.startsWith("text/html")) {
    await response.body.dump();
    throw notAModel(endpoint);
  }
  let ended = false;
  const parser = createParser({
    onEvent({ data }) {
      if (data) ended ||= onData(data);
    },
  });
  await read(response, (text) => {
    parser.feed(text);
    return ended;
  });
}

/** Sends one request and hands over its reply as it arrives. */
export async function exchange(call: Exchange): Promise<void> {
  try {
    await receive(await open(call), call);
  } catch (error) {
    call.signal.throwIfAborted();
    if (error instanceof ModelError) throw error;
    // The JSON parser quotes a few characters, which could be part of a key.
    throw brokenOff(call.endpoint, error instanceof SyntaxError ? "it was not JSON" : messageOf(error));
  }
}
