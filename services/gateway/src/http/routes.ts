import { create, type DescMessage, type DescMethod, type MessageInitShape } from "@bufbuild/protobuf";
import type { ServiceContext } from "@watchbill/platform";
import { describeIssues, Fault, GatewayService, publicJson, RunSchema, readJson } from "@watchbill/protocol";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import type { Api, Caller, Identity } from "../api/contract.ts";
import { dispatchJson } from "../json-dispatch.ts";
import { sendEvents } from "./sse.ts";

type Unary = Exclude<keyof Api, "createRun" | "watchRun">;

const paging = z.object({
  limit: z.coerce.number().int().min(1).optional(),
  pageToken: z.string().optional(),
});
const several = z.preprocess((value) => [value].flat(), z.array(z.string()));
const byId = z.object({ id: z.string() });
const decision = byId.extend({ reason: z.string().optional() });
// Strict, because a misspelt "scope" would freeze or release everything.
const freeze = z.strictObject({
  scope: z.string().max(256).optional(),
  frozen: z.boolean().default(true),
  reason: z.string().max(1000).optional(),
});

/** `only` is the one field of the response that is sent in its place. */
const ROUTES: {
  method: "GET" | "POST";
  url: string;
  call: Unary;
  input: z.ZodType<Record<string, unknown>>;
  only?: string;
  status?: number;
}[] = [
  { method: "GET", url: "/v1/agents", call: "listAgents", input: z.object({}) },
  {
    method: "GET",
    url: "/v1/versions",
    call: "listVersions",
    input: paging.extend({ agent: z.string().optional() }),
  },
  {
    method: "GET",
    url: "/v1/versions/:from/diff/:to",
    call: "compareVersions",
    input: z.object({ from: z.string(), to: z.string() }),
  },
  {
    method: "GET",
    url: "/v1/runs",
    call: "listRuns",
    input: paging
      .extend({
        status: several,
        label: several,
        agent: z.string(),
        since: z.string(),
        until: z.string(),
        search: z.string(),
      })
      .partial(),
  },
  { method: "GET", url: "/v1/runs/:id", call: "getRun", input: byId, only: "run" },
  {
    method: "POST",
    url: "/v1/runs/:id/steer",
    call: "steerRun",
    input: byId.extend({ text: z.string() }),
    only: "run",
    status: 202,
  },
  {
    method: "POST",
    url: "/v1/questions/:id/answer",
    call: "answerQuestion",
    input: byId.extend({ text: z.string() }),
    only: "run",
    status: 202,
  },
  { method: "POST", url: "/v1/runs/:id/cancel", call: "cancelRun", input: byId, only: "run", status: 202 },
  { method: "GET", url: "/v1/approvals", call: "listApprovals", input: paging },
  {
    method: "POST",
    url: "/v1/approvals/:id/approve",
    call: "decideApproval",
    input: decision.transform((given) => ({ ...given, approve: true })),
    only: "approval",
  },
  {
    method: "POST",
    url: "/v1/approvals/:id/deny",
    call: "decideApproval",
    input: decision,
    only: "approval",
  },
  {
    method: "POST",
    url: "/v1/actions/:id/apply",
    call: "applyAction",
    input: byId,
    only: "run",
    status: 202,
  },
  { method: "GET", url: "/v1/freezes", call: "listFreezes", input: z.object({}) },
  { method: "POST", url: "/v1/freezes", call: "setFreeze", input: freeze },
  {
    method: "GET",
    url: "/v1/audit",
    call: "listAudit",
    input: paging.extend({ runId: z.string().optional(), since: z.string().optional() }),
  },
  { method: "GET", url: "/v1/runs/:id/export", call: "exportRun", input: byId },
  { method: "GET", url: "/v1/incidents", call: "listIncidents", input: paging },
  { method: "GET", url: "/v1/deliveries", call: "listDeliveries", input: paging },
  { method: "POST", url: "/v1/deliveries/:id/retry", call: "retryDelivery", input: byId },
  { method: "GET", url: "/v1/rejections", call: "listRejections", input: paging },
];

function callerOf(reply: FastifyReply): Caller {
  const gone = new AbortController();
  reply.raw.once("close", () => reply.raw.writableFinished || gone.abort());
  return { ...reply.request.getDecorator<Identity>("identity"), signal: gone.signal };
}

function bodyOf({ body }: FastifyRequest): Uint8Array {
  return body instanceof Uint8Array ? body : new Uint8Array();
}

function readInput<T>(schema: z.ZodType<T>, request: FastifyRequest, body: unknown = {}): T {
  const { data, error } = schema.safeParse(Object.assign({}, request.query, body, request.params));
  if (error) throw new Fault("INVALID_REQUEST", describeIssues(error));
  return data;
}

export function addRoutes(app: FastifyInstance, context: ServiceContext, api: Api): void {
  for (const { method, url, call, input, only, status = 200 } of ROUTES) {
    const contract: DescMethod = GatewayService.method[call];
    const handle = api[call] as (request: unknown, caller: Caller) => Promise<MessageInitShape<DescMessage>>;
    app.route({
      method,
      url,
      async handler(request, reply) {
        const body = bodyOf(request);
        const fields = readInput(input, request, body.length > 0 ? readJson(body) : {});
        const response = await handle(create(contract.input, fields), callerOf(reply));
        const json = publicJson(contract.output, create(contract.output, response));
        return reply.code(status).send(only ? Object(json)[only] : json);
      },
    });
  }

  const dispatchQuery = z.object({ wait: z.stringbool().default(false) });
  app.post("/v1/runs", async (request, reply) => {
    const { wait } = readInput(dispatchQuery, request);
    const traceparent = request.headers.traceparent?.toString();
    const run = await dispatchJson(
      { context, api },
      { body: bodyOf(request), traceparent, wait },
      callerOf(reply),
    );
    return reply.code(wait ? 200 : 202).send(publicJson(RunSchema, run));
  });

  const watchQuery = byId.extend({ after: z.string().optional() });
  app.get("/v1/runs/:id/events", async (request, reply) => {
    const { id, after } = readInput(watchQuery, request);
    const watch = create(GatewayService.method.watchRun.input, {
      id,
      after: request.headers["last-event-id"]?.toString() ?? after,
    });
    return sendEvents(reply, await api.watchRun(watch, callerOf(reply)));
  });
}
