import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { DISPATCH_BYTES_MAX, Fault } from "@watchbill/protocol";
import { type FastifyError, type FastifyInstance, type FastifyReply, fastify } from "fastify";
import { bearerToken } from "../bearer.ts";
import type { GatewayContext } from "../context.ts";
import { openPort, type Port, type PortOptions } from "../port.ts";
import { readiness } from "../ready.ts";
import { retryAfterSeconds } from "../retry-after.ts";
import { addRoutes } from "./routes.ts";

interface HttpOptions extends PortOptions {
  /** A route whose config has `authenticatesItself` is reached without a bearer token. Hooks run before the token is checked. */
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

export async function serveHttp(context: GatewayContext, { more, ...options }: HttpOptions): Promise<Port> {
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
  const { certificate } = options;
  const requestTimeout = Math.ceil(context.settings.gateway.requestSeconds * 1000);
  // Idle connections outlast a load balancer's, which would otherwise send into one that is closing.
  const timeouts = { requestTimeout, connectionsCheckingInterval: 1000, keepAliveTimeout: 72_000 };
  const app = fastify({
    serverFactory: (handler) =>
      certificate
        ? createTlsServer({ ...certificate, ...timeouts, handshakeTimeout: requestTimeout }, handler)
        : createServer(timeouts, handler),
    // Above the limit of a dispatch, so that one that is a little too large is told which field to cut.
    bodyLimit: 8 * DISPATCH_BYTES_MAX,
    routerOptions: { maxParamLength: 1024 },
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

  app.addHook("preParsing", async ({ headers }) => void delete headers["content-type"]);

  for (const add of more) add(app);

  app.decorateRequest("identity", undefined);
  app.addHook("onRequest", async (request) => {
    if (request.routeOptions.config.authenticatesItself) return;
    request.setDecorator("identity", await context.authenticate(bearerToken(request.headers.authorization)));
  });
  const open = { config: { authenticatesItself: true } };
  const isReady = readiness(context);
  app.get("/healthz", open, async () => ({ status: "ok" }));
  app.get("/readyz", open, async () => {
    if (await isReady()) return { status: "ok" };
    throw new Fault("UNAVAILABLE", "The gateway cannot reach NATS. It keeps trying.");
  });
  app.get("/v1/openapi.json", async () => (await import("../../../../schemas/openapi.json")).default);
  addRoutes(app, context);

  await app.ready();
  const port = await openPort(app.server, options);
  return { ...port, stop: () => port.stop().then(() => app.close()) };
}
