import type { Running } from "@watchbill/platform";
import { DISPATCH_BYTES_MAX, Fault } from "@watchbill/protocol";
import { type FastifyError, type FastifyInstance, type FastifyReply, fastify } from "fastify";
import type { GatewayContext } from "../context.ts";
import { retryAfterSeconds } from "../retry-after.ts";
import { addRoutes } from "./routes.ts";

interface HttpOptions {
  host: string;
  port: number;
  /** A route whose config has `authenticatesItself` is reached without a bearer token. */
  more: ((app: FastifyInstance) => void)[];
}

declare module "fastify" {
  interface FastifyContextConfig {
    authenticatesItself?: boolean;
  }
}

function refuse(reply: FastifyReply, fault: Fault, status = fault.httpStatus): FastifyReply {
  const { code, message } = fault;
  const seconds = retryAfterSeconds(fault);
  if (seconds) void reply.header("retry-after", seconds);
  if (code === "UNAUTHENTICATED") void reply.header("www-authenticate", "Bearer");
  return reply.code(status).send({ error: { code, message } });
}

export async function serveHttp(
  context: GatewayContext,
  { host, port, more }: HttpOptions,
): Promise<Running & { url: string }> {
  const onError = (error: FastifyError, _request: unknown, reply: FastifyReply): FastifyReply => {
    if (error.statusCode === 413) {
      return refuse(
        reply,
        new Fault("INVALID_REQUEST", `body: the limit is ${DISPATCH_BYTES_MAX} bytes. Send less.`),
        413,
      );
    }
    if (error.statusCode && error.statusCode < 500)
      return refuse(reply, new Fault("INVALID_REQUEST", error.message));
    const fault = Fault.of(error);
    if (fault.code === "INTERNAL") context.log.error({ err: error }, "a request failed");
    return refuse(reply, fault);
  };
  const app = fastify({
    // Above the limit of a dispatch, so that one that is a little too large is told which field to cut.
    bodyLimit: 8 * DISPATCH_BYTES_MAX,
    routerOptions: { maxParamLength: 1024 },
    forceCloseConnections: true,
    frameworkErrors: onError,
  });
  app.setErrorHandler(onError);
  app.setNotFoundHandler(({ method, url }, reply) =>
    refuse(
      reply,
      new Fault("NOT_FOUND", `There is no route ${method} ${url.slice(0, 200)}. See docs/api.md.`),
    ),
  );

  // Every body is JSON, whatever it is labelled: `curl -d` labels it as a form.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));

  app.decorateRequest("identity", undefined);
  app.addHook("onRequest", async (request) => {
    if (request.routeOptions.config.authenticatesItself) return;
    const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "";
    request.setDecorator("identity", await context.authenticate(token));
  });
  app.get("/healthz", { config: { authenticatesItself: true } }, async () => ({ status: "ok" }));
  addRoutes(app, context);
  for (const add of more) add(app);

  const url = await app.listen({ host, port }).catch((error: NodeJS.ErrnoException) => {
    throw new Fault(
      "INVALID_SETTINGS",
      `Cannot listen on ${host}:${port} (${error.code}). Choose another --port.`,
    );
  });
  return { url, stop: () => app.close() };
}
