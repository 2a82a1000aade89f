// The way to an HTTP service: where requests may go, what they carry, and how long and large a reply may be.
import { messageOf } from "@watchbill/protocol";
import { z } from "zod";
import { traceContext } from "../trace-context.ts";
import type { Host } from "./contract.ts";

export const REPLY_BYTES_MAX = 8 * 1024 * 1024;
const REDIRECTS_MAX = 5;

export const urlSchema = z
  .url({ protocol: /^https?$/, error: "Give an http or https URL", abort: true })
  .refine((url) => !new URL(url).username && !new URL(url).password, "Put credentials in `headers`");

export const endpointSchema = z.strictObject({
  url: urlSchema.refine((url) => !/[?#]/.test(url), "Give the URL without a query or a fragment"),
  headers: z.record(z.string().regex(/^[\w-]+$/), z.string()).default({}),
  timeoutSeconds: z.number().positive().max(110).default(30),
});

/** The request may have been received, and no whole reply came. */
export class Unanswered extends Error {}

interface Request {
  method?: string;
  /** Under the declared URL. It may have a query. */
  path: string;
  query?: Record<string, string | number | boolean>;
  headers?: Record<string, string | undefined>;
  body?: string;
  signal: AbortSignal;
}

export interface Reply {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  text: string;
}

export type Endpoint = (request: Request) => Promise<Reply>;

/** Fills in each `${VARIABLE}`, whose value is a credential from then on. */
export function withVariables(templates: Record<string, string>, host: Host): Record<string, string> {
  const fill = (_: string, name: string): string => {
    // A secret that comes from a file often ends in a newline.
    const value = host.env[name]?.trim();
    if (value) return host.conceal(value);
    throw new Error(`The resource ${host.name} needs ${name}. An operator must set it for the tool runner.`);
  };
  return Object.fromEntries(
    Object.entries(templates).map(([key, template]) => [key, template.replace(/\$\{(\w+)\}/g, fill)]),
  );
}

export function openEndpoint(declared: z.infer<typeof endpointSchema>, host: Host): Endpoint {
  const base = new URL(declared.url).href.replace(/\/*$/, "/");

  async function exchange(url: URL, request: Request, deadline: AbortSignal): Promise<Reply> {
    const headers = Object.entries({
      ...traceContext(request.signal),
      ...request.headers,
      ...withVariables(declared.headers, host),
    });
    // In the bundle, a CommonJS library that is imported late has only its default export.
    const { Client } = (await import("undici")).default;
    // A connection of its own tells for certain whether anything was sent, and is never stale.
    const client = new Client(url.origin, { maxResponseSize: REPLY_BYTES_MAX });
    let connected = false;
    client.once("connect", () => {
      connected = true;
    });
    const stop = (): void => void client.destroy();
    for (const signal of [request.signal, deadline]) signal.addEventListener("abort", stop);
    try {
      for (const signal of [request.signal, deadline]) signal.throwIfAborted();
      const reply = await client.request({
        method: request.method ?? "GET",
        path: url.pathname + url.search,
        headers: Object.fromEntries(headers.map(([name, value]) => [name.toLowerCase(), value])),
        body: request.body,
      });
      return { status: reply.statusCode, headers: reply.headers, text: await reply.body.text() };
    } catch (error) {
      const late = deadline.aborted && `It took over ${declared.timeoutSeconds} s.`;
      const why = request.signal.aborted ? messageOf(request.signal.reason) : late || causeOf(error);
      if (connected) throw new Unanswered(`No whole reply came from ${host.name}. ${why}`);
      throw new Error(`Could not reach ${host.name}, so nothing was sent. ${why}`);
    } finally {
      for (const signal of [request.signal, deadline]) signal.removeEventListener("abort", stop);
      stop();
    }
  }

  return async (request) => {
    const deadline = AbortSignal.timeout(Math.ceil(declared.timeoutSeconds * 1000));
    let url = new URL(request.path === "" ? declared.url : base + request.path.replace(/^\//, ""));
    for (const [name, value] of Object.entries(request.query ?? {}))
      url.searchParams.append(name, `${value}`);
    if (/^(\/\/|\w+:\/\/)/.test(request.path) || climbs(request.path) || !isWithin(base, url)) {
      throw new Error(`Give a plain path under ${base}, with no host, "..", backslash or _method.`);
    }
    for (let hops = 0; hops <= REDIRECTS_MAX; hops++) {
      const reply = await exchange(url, request, deadline);
      const { location } = reply.headers;
      const isRead = (request.method ?? "GET") === "GET";
      if (!isRead || Math.floor(reply.status / 100) !== 3 || typeof location !== "string") return reply;
      url = new URL(location, url);
      if (!isWithin(base, url)) {
        throw new Error(
          `Not followed: a redirect to ${url.origin}${url.pathname}, which is outside ${base}.`,
        );
      }
    }
    throw new Error(`${host.name} redirected more than ${REDIRECTS_MAX} times. Try another path.`);
  };
}

function isWithin(base: string, url: URL): boolean {
  // Some frameworks take _method for the method.
  if (url.username || url.password || url.searchParams.has("_method")) return false;
  return `${url.origin}${url.pathname}/`.startsWith(base) && !climbs(url.pathname);
}

/** Proxies and servers each decode once more, and some read `\` as `/` or drop what follows `;`. */
function climbs(target: string): boolean {
  const [path = ""] = target.split("?");
  const decoded = path.replace(/%([0-7][\da-f])/gi, (_, hex) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  return /(^|\/)\.\.\s*($|[/;?#])|[\\\p{Cc}]/u.test(decoded) || (decoded !== path && climbs(decoded));
}

/** Network errors hide their reason in a cause, or have only a code. */
export function causeOf(error: unknown): string {
  const { code, cause } = Object(error);
  if (code === "UND_ERR_RES_EXCEEDED_MAX_SIZE")
    return `It is over ${REPLY_BYTES_MAX >> 20} MiB. Ask for less.`;
  return [messageOf(error) || code, cause && causeOf(cause)].filter(Boolean).join(": ");
}
