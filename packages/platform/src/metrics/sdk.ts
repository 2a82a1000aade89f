import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { PrometheusExporter, PrometheusSerializer } from "@opentelemetry/exporter-prometheus";
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from "@opentelemetry/resources";
import {
  type CollectionResult,
  MeterProvider,
  type MetricData,
  PeriodicExportingMetricReader,
  type PeriodicExportingMetricReaderOptions,
} from "@opentelemetry/sdk-metrics";
import type { Metrics } from "./contract.ts";
import { Readings } from "./readings.ts";

/** A collector that is down costs the last export, and this much of a stop. */
const LAST_EXPORT_MS = 500;
const SUFFIXES: Record<string, string> = { s: "_seconds", By: "_bytes" };
const scope = { name: "watchbill" };

/** As a collector names it for Prometheus, so that one dashboard serves both ways. */
function withUnit(metric: MetricData): MetricData {
  const { name, unit } = metric.descriptor;
  return { ...metric, descriptor: { ...metric.descriptor, name: name + (SUFFIXES[unit] ?? ""), unit: "" } };
}

export function createMetrics(serviceName: string, push?: PeriodicExportingMetricReaderOptions): Metrics {
  const resource = defaultResource()
    .merge(resourceFromAttributes({ "service.name": serviceName, "service.instance.id": randomUUID() }))
    .merge(detectResources({ detectors: [envDetector] }));
  const readings = new Readings();
  const pull = new PrometheusExporter({ preventServerStart: true });
  const serializer = new PrometheusSerializer(undefined, false, undefined, false, true);

  async function collect(): Promise<CollectionResult> {
    // The SDK keeps each export's changes for the other reader, without end if nobody scrapes.
    await pull.collect();
    const metrics = await readings.take();
    const scopeMetrics = metrics.length > 0 ? [{ scope, metrics }] : [];
    return { resourceMetrics: { resource, scopeMetrics }, errors: [] };
  }

  const pushed = push ? [new PeriodicExportingMetricReader({ ...push, metricProducers: [{ collect }] })] : [];
  const provider = new MeterProvider({ resource, readers: [pull, ...pushed] });
  const meter = provider.getMeter(scope.name);

  return {
    counter({ name, ...options }) {
      const counter = meter.createCounter(name, options);
      return (value, labels) => counter.add(value, labels);
    },
    histogram({ name, ...options }, explicitBucketBoundaries) {
      const histogram = meter.createHistogram(name, { ...options, advice: { explicitBucketBoundaries } });
      return (value, labels) => histogram.record(value, labels);
    },
    gauges: (name, read, until) => readings.add(name, read, until),
    async scrape() {
      const [gauges, { resourceMetrics }] = await Promise.all([readings.take(), pull.collect()]);
      const metrics = [...resourceMetrics.scopeMetrics.flatMap((one) => one.metrics), ...gauges].map(
        withUnit,
      );
      return `${serializer.serialize({ resource, scopeMetrics: [{ scope, metrics }] }).trimEnd()}\n`;
    },
    async stop() {
      await Promise.race([
        provider.shutdown().catch(() => {}),
        sleep(LAST_EXPORT_MS, undefined, { ref: false }),
      ]);
    },
  };
}
