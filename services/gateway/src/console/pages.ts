import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline, Readable } from "node:stream";
import { createGzip } from "node:zlib";
import fastifyStatic from "@fastify/static";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";

const HEADERS = {
  "content-security-policy":
    "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
  "cross-origin-opener-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
};
/** An asset's name changes with its content. */
const FOREVER = "public, max-age=31536000, immutable";

function wantsPage({ is404, method, url, headers }: FastifyRequest): boolean {
  if (!is404 || (method !== "GET" && method !== "HEAD") || /^\/v1([/?]|$)/.test(url)) return false;
  return /^\/(\?|$)/.test(url) || Boolean(headers.accept?.includes("text/html"));
}

async function gzipped(request: FastifyRequest, reply: FastifyReply, payload: unknown): Promise<unknown> {
  const isWanted = /\bgzip\b(?!;\s*q=0(\.0*)?\s*(,|$))/.test(request.headers["accept-encoding"] ?? "");
  const hasBody = request.method === "GET" && reply.statusCode === 200;
  if (!isWanted || !hasBody || !(payload instanceof Readable)) return payload;
  void reply.removeHeader("content-length").header("content-encoding", "gzip");
  // A failure destroys the stream that is returned, where Fastify sees it.
  return pipeline(payload, createGzip(), () => {});
}

/** Serves the console's build. It holds no data, so it needs no token. */
export function addPages(app: FastifyInstance, folder: string): void {
  const shell = readFileSync(join(folder, "index.html"));
  // A hook, where a wildcard route would change the answers to paths that the API does not have.
  app.addHook("onRequest", (request, reply, next) => {
    if (!wantsPage(request)) return next();
    void reply.headers({ ...HEADERS, "cache-control": "no-store" });
    void reply.type("text/html; charset=utf-8").send(shell);
  });

  void app.register(async (files) => {
    files.addHook("onRoute", (route) => {
      route.config = { ...route.config, authenticatesItself: true };
    });
    files.addHook("onSend", gzipped);
    await files.register(fastifyStatic, {
      root: folder,
      wildcard: false,
      index: false,
      acceptRanges: false,
      cacheControl: false,
      setHeaders(reply) {
        const caching = reply.request.url.startsWith("/assets/") ? FOREVER : "no-cache";
        void reply.headers({ ...HEADERS, "cache-control": caching, vary: "accept-encoding" });
      },
    });
  });
}
