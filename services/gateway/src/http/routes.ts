import {
  create,
  type DescMessage,
  fromJson,
  type JsonObject,
  type MessageInitShape,
} from "@bufbuild/protobuf";
import { GatewayService, publicJson, RunSchema, readJson, WatchRunRequestSchema } from "@watchbill/protocol";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { Api, Caller, Identity } from "../api/contract.ts";
import type { GatewayContext } from "../context.ts";
import { dispatchJson } from "../json-dispatch.ts";
import { fieldReader } from "../request-fields.ts";
import { ROUTES, type Route } from "./route-table.ts";
import { sendEvents } from "./sse.ts";

type Handler = (request: FastifyRequest, reply: FastifyReply) => Promise<unknown>;

function callerOf(reply: FastifyReply): Caller {
  const gone = new AbortController();
  reply.raw.once("close", () => reply.raw.writableFinished || gone.abort());
  // It may have gone while its token was checked.
  if (reply.raw.destroyed) gone.abort();
  return { ...reply.request.getDecorator<Identity>("identity"), signal: gone.signal };
}

function bodyOf({ body }: FastifyRequest): Uint8Array {
  return body instanceof Uint8Array ? body : new Uint8Array();
}

function handlerOf(context: GatewayContext, route: Route): Handler {
  const { rpc, status, only, fixed, defaults, free } = route;
  const { api } = context;
  const readQuery = fieldReader(free, "query");
  const readBody = fieldReader(free, "body");

  function fieldsOf(request: FastifyRequest): JsonObject {
    const body = bodyOf(request);
    return {
      ...defaults,
      ...readQuery(request.query),
      ...(body.length > 0 ? readBody(readJson(body)) : {}),
      ...(request.params as JsonObject),
      ...fixed,
    };
  }

  if (rpc === GatewayService.method.createRun) {
    return async (request, reply) => {
      const wait = readQuery(request.query).wait === true;
      const traceparent = request.headers.traceparent?.toString();
      const run = await dispatchJson(context, { body: bodyOf(request), traceparent, wait }, callerOf(reply));
      return reply.code(wait ? 200 : status).send(publicJson(RunSchema, run));
    };
  }
  if (rpc === GatewayService.method.watchRun) {
    return async (request, reply) => {
      const watch = fromJson(WatchRunRequestSchema, fieldsOf(request));
      watch.after = request.headers["last-event-id"]?.toString() ?? watch.after;
      return sendEvents(reply, await api.watchRun(watch, callerOf(reply)));
    };
  }
  const handle = api[rpc.localName as keyof Api] as (
    request: unknown,
    caller: Caller,
  ) => Promise<MessageInitShape<DescMessage>>;
  return async (request, reply) => {
    const response = await handle(fromJson(rpc.input, fieldsOf(request)), callerOf(reply));
    const json = publicJson(rpc.output, create(rpc.output, response));
    return reply.code(status).send(only ? Object(json)[only.jsonName] : json);
  };
}

export function addRoutes(app: FastifyInstance, context: GatewayContext): void {
  for (const route of ROUTES) {
    const url = route.path.replaceAll(/\{(\w+)\}/g, ":$1");
    app.route({ method: route.verb, url, handler: handlerOf(context, route) });
  }
}
