import type { Running } from "@watchbill/platform";
import type { GatewayContext } from "../context.ts";
import type { Destination } from "../deliveries/contract.ts";

export async function startSlack(
  context: GatewayContext,
): Promise<Running & { destinations: Destination[] }> {
  const { slack } = context.settings;
  if (!slack) return { destinations: [], stop: async () => {} };
  // Slack's libraries would slow every other start.
  const { startApp } = await import("./app.ts");
  return startApp(context, slack);
}
