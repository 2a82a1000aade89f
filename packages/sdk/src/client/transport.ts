import {
  type DescMessage,
  fromJson,
  fromJsonString,
  type JsonValue,
  type MessageShape,
} from "@bufbuild/protobuf";
import { EventSchema, Fault, messageOf } from "@watchbill/protocol";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { type Plain, type RunEvent, toPlain } from "./shapes.ts";

export interface ClientOptions {
  /** The gateway's address. By default, WATCHBILL_URL. */
  url?: string;
  /** By default, WATCHBILL_TOKEN. */
  token?: string;
  /** Sends the requests, for a proxy or for TLS of your own. A private CA needs only NODE_EXTRA_CA_CERTS. */
  fetch?: typeof fetch;
}

/** With a body, it is a POST. */
interface Request {
  body?: object;
  signal?: AbortSignal;
}

/** A newer gateway may say more than this client knows. */
const LENIENT = { ignoreUnknownFields: true };

export function query(fields: object): URLSearchParams {
  const pairs = Object.entries(fields).flatMap(([name, value = []]) =>
    [value].flat().map((one): [string, string] => [name, one]),
  );
  return new URLSearchParams(pairs);
}

/** One attempt at each request. It throws a Fault, or the reason for which its signal was aborted. */
export class Transport {
  readonly #url: string;
  readonly #token: string;
  readonly #fetch?: typeof fetch;
  /** Whether the gateway has ever answered. */
  known = false;

  constructor({
    url = process.env.WATCHBILL_URL,
    token = process.env.WATCHBILL_TOKEN,
    fetch,
  }: ClientOptions) {
    if (!url || !/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      const remedy = "Give its http:// or https:// address as `url`, or set WATCHBILL_URL.";
      throw new Fault("INVALID_SETTINGS", `The client has no valid URL for the gateway. ${remedy}`);
    }
    if (!token)
      throw new Fault("INVALID_SETTINGS", "The client has no token. Give `token`, or set WATCHBILL_TOKEN.");
    this.#url = url.replace(/\/+$/, "");
    this.#token = token;
    this.#fetch = fetch;
  }

  async json<Desc extends DescMessage>(
    schema: Desc,
    path: string,
    request: Request = {},
  ): Promise<Plain<MessageShape<Desc>>> {
    return toPlain(schema, await this.message(schema, path, request));
  }

  async message<Desc extends DescMessage>(
    schema: Desc,
    path: string,
    request: Request = {},
  ): Promise<MessageShape<Desc>> {
    const response = await this.#send(path, request);
    const json = await response.json().catch((error: unknown) => this.#fail(error, request.signal));
    return fromJson(schema, json as JsonValue, LENIENT);
  }

  /** Resolves once the stream is open. */
  async stream(path: string, signal: AbortSignal | undefined): Promise<AsyncGenerator<RunEvent>> {
    return this.#read(await this.#send(path, { signal }), signal);
  }

  async *#read({ body }: Response, signal: AbortSignal | undefined): AsyncGenerator<RunEvent> {
    try {
      const frames = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
      for await (const { data, id } of frames ?? []) {
        signal?.throwIfAborted();
        yield {
          ...toPlain(EventSchema, fromJsonString(EventSchema, data, LENIENT)),
          ...(id && { cursor: id }),
        };
      }
    } catch (error) {
      this.#fail(error, signal);
    }
  }

  async #send(path: string, { body, signal }: Request): Promise<Response> {
    const response = await (this.#fetch ?? fetch)(`${this.#url}/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${this.#token}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
      signal,
    }).catch((error: unknown) => this.#fail(error, signal));
    this.known ||= response.ok;
    if (response.ok) return response;
    const { error } = Object(await response.json().catch(() => undefined));
    const retryAfterSeconds = Number(response.headers.get("retry-after")) || undefined;
    if (error?.code) throw Object.assign(Fault.from(error), retryAfterSeconds && { retryAfterSeconds });
    return this.#fail(`it answered ${response.status}`, signal);
  }

  #fail(cause: unknown, signal: AbortSignal | undefined): never {
    signal?.throwIfAborted();
    const why = messageOf(cause instanceof Error ? (cause.cause ?? cause) : cause);
    const remedy = /certificate/i.test(why)
      ? "Use a host that its certificate names, and set NODE_EXTRA_CA_CERTS to the file of a private CA."
      : "Check that it runs.";
    throw new Fault("UNAVAILABLE", `No gateway answers at ${this.#url} (${why}). ${remedy}`, {
      cause,
    });
  }
}
