import { every, type Running } from "@watchbill/platform";
import { describeIssues, Fault } from "@watchbill/protocol";
import type { FastifyInstance } from "fastify";
import { z } from "zod";
import type { GatewayContext } from "../context.ts";
import { intake } from "./intake.ts";
import { Investigations } from "./investigations.ts";
import { outline } from "./listing.ts";
import { senderOf } from "./senders.ts";
import { readSignals, SOURCES } from "./sources.ts";
import { sweeper } from "./sweep.ts";

export { incidentsApi } from "./listing.ts";

const SWEEP_MS = 500;

const query = z.object({ agent: z.string().max(256).default("") });

export async function startAlerts(
  context: GatewayContext,
): Promise<Running & { addRoutes(app: FastifyInstance): void }> {
  const sources = SOURCES.map((source) => ({ source, identify: senderOf(context, source) }));
  const investigations = new Investigations(context);
  const receive = intake(context, investigations);
  return {
    ...every(SWEEP_MS, context.log, sweeper(context, investigations)),
    addRoutes(app) {
      // No rate limit applies: Alertmanager drops a delivery that is answered 429, and Grafana retries nothing.
      const options = { config: { authenticatesItself: true } };
      for (const { source, identify } of sources) {
        app.post(`/v1/alerts/${source}`, options, async (request, reply) => {
          const body = request.body instanceof Uint8Array ? request.body : new Uint8Array();
          const sender = await identify({ headers: request.headers, body });
          const { data, error } = query.safeParse(request.query);
          if (error) throw new Fault("INVALID_REQUEST", describeIssues(error));
          const records = await receive({
            source,
            sender,
            fallback: data.agent,
            signals: readSignals(source, body),
          });
          return reply.code(202).send({ incidents: records.map(outline) });
        });
      }
    },
  };
}
