import { isExported } from "../otel-export.ts";
import type { Env } from "../settings.ts";
import type { Metrics } from "./contract.ts";

let opened: Metrics | undefined;

/** The services in one process share its metrics, so that one scrape shows them all. */
export function processMetrics(): Metrics | undefined {
  return opened;
}

/** Call it before starting services. If nobody could read the metrics there are none, and the SDK is not loaded. */
export async function openMetrics(
  serviceName: string,
  { env, scraped }: { env: Env; scraped: boolean },
): Promise<Metrics | undefined> {
  const exported = isExported("METRICS", env);
  opened = undefined;
  if (!exported && !scraped) return undefined;
  const push = exported ? await (await import("./push.ts")).pushing(env) : undefined;
  opened = (await import("./sdk.ts")).createMetrics(serviceName, push);
  return opened;
}
