import type { Env } from "./settings.ts";

/** Whether the standard variables ask for a signal to be sent over OTLP. */
export function isExported(signal: "TRACES" | "METRICS", env: Env): boolean {
  const endpoint = env[`OTEL_EXPORTER_OTLP_${signal}_ENDPOINT`] || env.OTEL_EXPORTER_OTLP_ENDPOINT;
  const exporters = (env[`OTEL_${signal}_EXPORTER`] || "otlp")
    .split(",")
    .map((name) => name.trim().toLowerCase());
  return Boolean(endpoint) && env.OTEL_SDK_DISABLED?.toLowerCase() !== "true" && exporters.includes("otlp");
}
