import { setTimeout as sleep } from "node:timers/promises";
import { type HrTime, ValueType } from "@opentelemetry/api";
import { AggregationTemporality, DataPointType, type GaugeMetricData } from "@opentelemetry/sdk-metrics";
import { sharing } from "../sharing.ts";
import type { Gauge } from "./contract.ts";

/** Well inside the 10 s that Prometheus gives a scrape. */
const PATIENCE_MS = 3000;

const FAILED = {
  name: "watchbill.reading.failed",
  unit: "",
  description: "1 if these gauges could not be read in time, and are left out",
};

function dataOf({ series, ...measure }: Gauge, now: HrTime): GaugeMetricData {
  return {
    descriptor: { ...measure, valueType: ValueType.DOUBLE },
    aggregationTemporality: AggregationTemporality.CUMULATIVE,
    dataPointType: DataPointType.GAUGE,
    dataPoints: series.map(([value, attributes = {}]) => ({
      value,
      attributes,
      startTime: now,
      endTime: now,
    })),
  };
}

/** The SDK's own gauges repeat their last value when a reading fails, which would hide an outage. */
export class Readings {
  readonly #readers = new Map<string, () => Promise<Gauge[] | undefined>>();

  add(name: string, read: () => Promise<Gauge[]>, until: AbortSignal): void {
    const shared = sharing(() => read().catch(() => undefined));
    this.#readers.set(name, () => Promise.race([shared(), sleep(PATIENCE_MS, undefined, { ref: false })]));
    until.addEventListener("abort", () => this.#readers.delete(name));
  }

  async take(): Promise<GaugeMetricData[]> {
    const taken = await Promise.all(
      [...this.#readers].map(async ([reading, read]) => ({ reading, gauges: await read() })),
    );
    const failed: Gauge = {
      ...FAILED,
      series: taken.map(({ reading, gauges }) => [gauges ? 0 : 1, { reading }]),
    };
    const ms = Date.now();
    return [...taken.flatMap(({ gauges }) => gauges ?? []), failed]
      .filter(({ series }) => series.length > 0)
      .map((gauge) => dataOf(gauge, [Math.floor(ms / 1000), (ms % 1000) * 1e6]));
  }
}
