export type Labels = Record<string, string>;

interface Measure {
  name: string;
  /** "s", "By", or what is counted, in braces. */
  unit: string;
  description: string;
}

export type Recorder = (value: number, labels: Labels) => void;

/** What a gauge shows now. A series that is left out is absent, and does not keep its last value. */
export interface Gauge extends Measure {
  series: [value: number, labels?: Labels][];
}

export interface Metrics {
  counter(measure: Measure): Recorder;
  histogram(measure: Measure, boundaries: number[]): Recorder;
  /** `read` is called only for a scrape or an export, and no more once the signal has aborted. */
  gauges(name: string, read: () => Promise<Gauge[]>, until: AbortSignal): void;
  /** In Prometheus's text format. */
  scrape(): Promise<string>;
  stop(): Promise<void>;
}

export const SCRAPE_TYPE = "text/plain; version=0.0.4; charset=utf-8";
