import type { Running, ServiceContext } from "@watchbill/platform";
import { DISPATCH_BYTES_MAX, Fault } from "@watchbill/protocol";
import { type FastifyError, type FastifyReply, fastify } from "fastify";
import type { Api } from "../api/contract.ts";
import type { Identity } from "../identity.ts";
import { addRoutes } from "./routes.ts";

interface HttpOptions {
  host: string;
  port: number;
  identify(token: string): Identity | undefined;
}

const HEALTH = "/healthz";

function refuse(
  reply: FastifyReply,
  { code, message, httpStatus }: Fault,
  status = httpStatus,
): FastifyReply {
  return reply.code(status).send({ error: { code, message } });
}

export async function serveHttp(
  context: ServiceContext,
  api: Api,
  { host, port, identify }: HttpOptions,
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
  app.addHook("onRequest", async (request, reply) => {
    const identity = identify(/^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "");
    request.setDecorator("identity", identity);
    if (identity || request.routeOptions.url === HEALTH) return;
    void reply.header("www-authenticate", "Bearer");
    throw new Fault("UNAUTHENTICATED", "Send your token as `Authorization: Bearer TOKEN`.");
  });
  app.get(HEALTH, async () => ({ status: "ok" }));
  addRoutes(app, context, api);

  const url = await app.listen({ host, port }).catch((error: NodeJS.ErrnoException) => {
    throw new Fault(
      "INVALID_SETTINGS",
      `Cannot listen on ${host}:${port} (${error.code}). Choose another --port.`,
    );
  });
  return { url, stop: () => app.close() };
}
