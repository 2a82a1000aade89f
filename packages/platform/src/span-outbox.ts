import type { ReadableSpan, SpanExporter } from "@opentelemetry/sdk-trace-base";
import type { Env } from "./settings.ts";

/** How long a span that somebody waits for may still gather company. */
const AWAITED_DELAY_MS = 500;
const PATIENCE_MS = 5000;
const STOP_PATIENCE_MS = 500;

interface Waiter {
  ticket: number;
  release(): void;
}

function positive(text: string | undefined, otherwise: number): number {
  return Number(text) >= 1 ? Number(text) : otherwise;
}

/** Batches spans under the SDK's settings. Unlike the SDK's processor, it can tell which have left. */
export class SpanOutbox {
  /** Spans are numbered as they come, and leave in that order. */
  taken = 0;
  gone = 0;
  /** Called for the first of a row of batches that failed. */
  onOutage?: (error: Error) => void;
  #failing = false;
  readonly #exporter: SpanExporter;
  readonly #delayMs: number;
  readonly #queueMax: number;
  readonly #batchMax: number;
  readonly #queue: ReadableSpan[] = [];
  readonly #waiters = new Set<Waiter>();
  #timer?: NodeJS.Timeout;
  #dueMs = Number.POSITIVE_INFINITY;
  #exporting = false;
  #giveUpMs?: number;

  constructor(exporter: SpanExporter, env: Env) {
    this.#exporter = exporter;
    this.#delayMs = positive(env.OTEL_BSP_SCHEDULE_DELAY, 5000);
    this.#queueMax = positive(env.OTEL_BSP_MAX_QUEUE_SIZE, 2048);
    this.#batchMax = Math.min(positive(env.OTEL_BSP_MAX_EXPORT_BATCH_SIZE, 512), this.#queueMax);
  }

  add(span: ReadableSpan): void {
    if (this.#queue.length >= this.#queueMax) return;
    this.#queue.push(span);
    this.taken++;
    this.#schedule();
  }

  sent(): Promise<void> {
    if (this.gone === this.taken) return Promise.resolve();
    return new Promise((resolve) => {
      const release = (): void => {
        clearTimeout(timer);
        this.#waiters.delete(waiter);
        resolve();
      };
      const waiter = { ticket: this.taken, release };
      const timer = setTimeout(
        release,
        this.#giveUpMs ? Math.max(this.#giveUpMs - Date.now(), 0) : PATIENCE_MS,
      );
      this.#waiters.add(waiter);
      this.#schedule();
    });
  }

  hurry(): void {
    this.#giveUpMs = Date.now() + STOP_PATIENCE_MS;
    for (const { release } of this.#waiters) setTimeout(release, STOP_PATIENCE_MS).unref();
    this.#schedule();
  }

  #schedule(): void {
    if (this.#exporting || this.#queue.length === 0) return;
    const isUrgent = this.#giveUpMs !== undefined || this.#queue.length >= this.#batchMax;
    const delayMs = this.#waiters.size > 0 ? Math.min(this.#delayMs, AWAITED_DELAY_MS) : this.#delayMs;
    const inMs = isUrgent ? 0 : delayMs;
    if (Date.now() + inMs >= this.#dueMs) return;
    clearTimeout(this.#timer);
    this.#dueMs = Date.now() + inMs;
    this.#timer = setTimeout(() => this.#export(), inMs).unref();
  }

  #export(): void {
    const batch = this.#queue.splice(0, this.#batchMax);
    this.#dueMs = Number.POSITIVE_INFINITY;
    this.#exporting = true;
    // The exporter has already tried again, so a batch that failed is given up.
    this.#exporter.export(batch, (result) => {
      if (result?.error && !this.#failing) this.onOutage?.(result.error);
      this.#failing = result?.error !== undefined;
      this.#exporting = false;
      this.gone += batch.length;
      for (const { ticket, release } of this.#waiters) if (ticket <= this.gone) release();
      this.#schedule();
    });
  }
}
