import type { Running } from "@watchbill/platform";
import type { GatewayContext } from "../context.ts";
import type { Destination } from "../deliveries/contract.ts";

export async function startSlack(
  _context: GatewayContext,
): Promise<Running & { destinations: Destination[] }> {
  return { destinations: [], stop: async () => {} };
}
