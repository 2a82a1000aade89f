import type { Running } from "@watchbill/platform";
import type { GatewayContext } from "../context.ts";
import type { Destination } from "./contract.ts";

export { deliveriesApi } from "./failures.ts";

/** Serves the deployment's webhooks and PagerDuty, and the other destinations that it is given. */
export async function startDeliveries(context: GatewayContext, others: Destination[]): Promise<Running> {
  const { env, settings } = context;
  const { webhooks, pagerduty } = settings.deliveries;
  const destinations = [...others];
  for (const [name, given] of Object.entries(webhooks))
    destinations.push((await import("./webhook.ts")).webhook(name, given, env));
  if (pagerduty) destinations.push((await import("./pagerduty.ts")).pagerdutyNotes(pagerduty, env));
  if (destinations.length === 0) return { stop: async () => {} };
  return (await import("./engine.ts")).startEngine(context, destinations);
}
