import { type Gauge, SCRAPE_TYPE, type ServiceContext, storageUse } from "@watchbill/platform";
import { Fault } from "@watchbill/protocol";
import type { FastifyInstance } from "fastify";
import { incidentGauges } from "./alerts/gauges.ts";
import { forbidden, holds, type Identity } from "./api/contract.ts";
import type { GatewayContext } from "./context.ts";
import { deliveryGauges } from "./deliveries/gauges.ts";
import { approvalGauges } from "./gauges/approvals.ts";
import { queueGauges } from "./gauges/queues.ts";

async function storageGauges({ bus, settings }: ServiceContext): Promise<Gauge[]> {
  const { usedBytes, limitBytes } = await storageUse(bus, settings);
  return [
    {
      name: "watchbill.storage.used",
      unit: "By",
      description: "What JetStream holds",
      series: [[usedBytes]],
    },
    {
      name: "watchbill.storage.limit",
      unit: "By",
      description: "What it may hold. New trees stop at 75% of this",
      series: [[limitBytes]],
    },
  ];
}

/** Gateways report the whole deployment's gauges, so that a backlog still shows when no operator runs. */
export function metricsRoutes(context: GatewayContext): (app: FastifyInstance) => void {
  const { metrics, stopping } = context;
  metrics?.gauges("queues", () => queueGauges(context), stopping);
  metrics?.gauges("approvals", () => approvalGauges(context), stopping);
  metrics?.gauges("storage", () => storageGauges(context), stopping);
  metrics?.gauges("incidents", incidentGauges(context), stopping);
  metrics?.gauges("deliveries", () => deliveryGauges(context), stopping);

  return (app) =>
    app.get("/metrics", async (request, reply) => {
      const identity = request.getDecorator<Identity>("identity");
      if (!holds(identity, "viewer")) throw forbidden(identity, "viewer", "in every space");
      if (!metrics)
        throw new Fault(
          "NOT_FOUND",
          "An instance that serves one command keeps no metrics. Use `watchbill up`.",
        );
      return reply.type(SCRAPE_TYPE).send(await metrics.scrape());
    });
}
