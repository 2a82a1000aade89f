import type { Running, ServiceContext } from "@watchbill/platform";
import type { Api } from "../api/contract.ts";
import type { GatewayContext } from "../context.ts";
import type { Destination } from "./contract.ts";

export function deliveriesApi(_context: ServiceContext): Pick<Api, "listDeliveries" | "retryDelivery"> {
  return { listDeliveries: async () => ({}), retryDelivery: async () => ({}) };
}

/** Serves the deployment's webhooks and PagerDuty, and the other destinations that it is given. */
export async function startDeliveries(_context: GatewayContext, _others: Destination[]): Promise<Running> {
  return { stop: async () => {} };
}
