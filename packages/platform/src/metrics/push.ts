import { OTLPMetricExporter as JsonExporter } from "@opentelemetry/exporter-metrics-otlp-http";
import { OTLPMetricExporter as ProtobufExporter } from "@opentelemetry/exporter-metrics-otlp-proto";
import type { PeriodicExportingMetricReaderOptions, PushMetricExporter } from "@opentelemetry/sdk-metrics";
import { Fault } from "@watchbill/protocol";
import type { Env } from "../settings.ts";

const TIMER_MS_MAX = 2 ** 31 - 1;

async function createExporter(env: Env): Promise<PushMetricExporter> {
  const protocol =
    env.OTEL_EXPORTER_OTLP_METRICS_PROTOCOL || env.OTEL_EXPORTER_OTLP_PROTOCOL || "http/protobuf";
  if (protocol === "http/protobuf") return new ProtobufExporter();
  if (protocol === "http/json") return new JsonExporter();
  if (protocol === "grpc") return new (await import("./grpc.ts")).OTLPMetricExporter();
  throw new Fault(
    "INVALID_SETTINGS",
    `The OTLP protocol "${protocol}" is not supported. Use http/protobuf, http/json or grpc.`,
  );
}

function readMs(env: Env, name: string, standard: number): number {
  const ms = Number(env[name] || standard);
  if (Number.isInteger(ms) && ms > 0 && ms <= TIMER_MS_MAX) return ms;
  throw new Fault("INVALID_SETTINGS", `${name}: use a whole number of milliseconds, such as ${standard}.`);
}

/** How to export over OTLP. The exporters read their own variables, but the SDK's reader does not. */
export async function pushing(env: Env): Promise<PeriodicExportingMetricReaderOptions> {
  const exportIntervalMillis = readMs(env, "OTEL_METRIC_EXPORT_INTERVAL", 60_000);
  const timeoutMs = readMs(env, "OTEL_METRIC_EXPORT_TIMEOUT", 30_000);
  return {
    exporter: await createExporter(env),
    exportIntervalMillis,
    exportTimeoutMillis: Math.min(timeoutMs, exportIntervalMillis),
  };
}
