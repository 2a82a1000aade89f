import { request as http, type IncomingMessage } from "node:http";
import { request as https, type RequestOptions } from "node:https";
import { json, text } from "node:stream/consumers";
import type { KubeConfig } from "@kubernetes/client-node";
import { messageOf } from "@watchbill/protocol";
import { traceContext } from "../../trace-context.ts";
import type { Host } from "../contract.ts";
import { maskText } from "./masking.ts";

const SILENCE_MS_MAX = 30_000;

const REMEDIES: Record<number, string> = {
  401: "The resource's credentials were not accepted. Its operator must renew them.",
  403: "The resource's account may not do this. Go on without it, or ask its operator.",
  404: "Check the name and the namespace with k8s_list.",
  429: "The cluster is busy. Try again shortly.",
};

/** The API server answered, with an error. */
export class Refused extends Error {
  readonly status: number;

  constructor(status: number, body: string) {
    let message = body;
    try {
      message = String(JSON.parse(body).message ?? body);
    } catch {
      // A proxy answers in its own way.
    }
    super(
      `Kubernetes answered ${status}: ${maskText(message.slice(0, 1000))}\n${REMEDIES[status] ?? ""}`.trim(),
    );
    this.status = status;
  }
}

export interface Request {
  /** Each is sent as one segment, whatever it holds. */
  path: string[];
  query?: Record<string, string | number | boolean | undefined>;
  accept?: string;
  /** A JSON patch. */
  patch?: object[];
  method?: "GET" | "PATCH" | "POST" | "DELETE";
  body?: object;
  signal: AbortSignal;
}

export class Api {
  readonly #host: Host;
  readonly #load: () => Promise<KubeConfig>;
  #config?: KubeConfig;

  constructor(host: Host, load: () => Promise<KubeConfig>) {
    this.#host = host;
    this.#load = load;
  }

  async json<Body>(request: Request): Promise<Body> {
    return (await json(await this.stream(request))) as Body;
  }

  async config(): Promise<KubeConfig> {
    this.#config ??= await this.#load();
    return this.#config;
  }

  async stream(request: Request): Promise<IncomingMessage> {
    const response = await this.#send(await this.config(), request).catch((error: unknown) => {
      this.#config = undefined;
      throw new Error(`The cluster "${this.#host.name}" did not answer: ${messageOf(error)}`);
    });
    const status = response.statusCode ?? 0;
    if (status < 300) return response;
    // The file may have been renewed.
    if (status === 401) this.#config = undefined;
    throw new Refused(status, await text(response));
  }

  async #send(
    config: KubeConfig,
    { path, query = {}, accept, patch, method = patch ? "PATCH" : "GET", body, signal }: Request,
  ): Promise<IncomingMessage> {
    const server = config.getCurrentCluster()?.server.replace(/\/$/, "");
    const url = new URL(`${server}/${path.map(encodeURIComponent).join("/")}`);
    for (const [key, value] of Object.entries(query)) if (value) url.searchParams.set(key, String(value));
    const headers: Record<string, string> = {
      accept: accept ?? "application/json, */*",
      ...(patch && { "content-type": "application/json-patch+json" }),
      // Node sends the body of a DELETE without a length, unless it is told one.
      ...(body && {
        "content-type": "application/json",
        "content-length": `${Buffer.byteLength(JSON.stringify(body))}`,
      }),
      "user-agent": "watchbill",
      ...traceContext(signal),
    };
    const options: RequestOptions = { method, headers, signal };
    await config.applyToHTTPSOptions(options);
    // A plugin or a mounted file gives a token that the kubeconfig does not hold.
    if (headers.Authorization) this.#host.conceal(headers.Authorization.replace(/^Bearer /, ""));
    return new Promise((resolve, reject) => {
      const sent = (url.protocol === "http:" ? http : https)(
        url,
        { ...options, timeout: SILENCE_MS_MAX },
        resolve,
      );
      sent.on("timeout", () => sent.destroy(new Error(`it was silent for ${SILENCE_MS_MAX / 1000} s`)));
      sent.on("error", reject).end(JSON.stringify(patch ?? body));
    });
  }
}
