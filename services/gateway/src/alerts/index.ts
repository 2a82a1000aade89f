import type { Running, ServiceContext } from "@watchbill/platform";
import type { FastifyInstance } from "fastify";
import type { Api } from "../api/contract.ts";
import type { GatewayContext } from "../context.ts";

export function incidentsApi(_context: ServiceContext): Pick<Api, "listIncidents"> {
  return { listIncidents: async () => ({}) };
}

export async function startAlerts(
  _context: GatewayContext,
): Promise<Running & { addRoutes(app: FastifyInstance): void }> {
  return { addRoutes() {}, stop: async () => {} };
}
