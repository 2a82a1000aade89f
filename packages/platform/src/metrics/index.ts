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
  const endpoint = env.OTEL_EXPORTER_OTLP_METRICS_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT;
  const exporters = (env.OTEL_METRICS_EXPORTER || "otlp").split(",").map((name) => name.trim());
  const exported = Boolean(endpoint) && env.OTEL_SDK_DISABLED !== "true" && exporters.includes("otlp");
  opened = undefined;
  if (!exported && !scraped) return undefined;
  const push = exported ? await (await import("./push.ts")).pushing(env) : undefined;
  opened = (await import("./sdk.ts")).createMetrics(serviceName, push);
  return opened;
}
