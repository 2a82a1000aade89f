import type { Attributes } from "@opentelemetry/api";
import type { ServiceName } from "@watchbill/protocol";
import type { Log } from "./log.ts";
import { isExported } from "./otel-export.ts";
import type { Env } from "./settings.ts";

/** A span that is over. It is plain data, so that one process can record what another began. */
export interface Span {
  name: string;
  /** A traceparent, or "" at the top of a trace. Never ambient, because parents cross services and crashes. */
  parent: string;
  /** Its own traceparent, if others must know that beforehand or it has no parent. */
  place?: string;
  /** The traceparent of a span that it is about. */
  link?: string;
  kind?: "client" | "server";
  startMs: number;
  endMs: number;
  attributes: Attributes;
  errorType?: string;
}

export interface Tracer {
  readonly exports: boolean;
  readonly capturesContent: boolean;
  /** The place of a tree's top span, with the sampler's decision in its flags. All below it follow that. */
  sample(place: string, parent: string): string;
  /** Gives a ticket for `isSent`. */
  record(span: Span): number;
  isSent(ticket: number): boolean;
  /** Resolves once what has been recorded is exported or given up on, and within a few seconds in any case. */
  sent(): Promise<void>;
  /** For a service that is stopping: spans go at once, and `sent` has less patience. */
  hurry(): void;
  shutdown(): Promise<void>;
}

const silent: Tracer = {
  exports: false,
  capturesContent: false,
  sample: (place) => place,
  record: () => 0,
  isSent: () => true,
  sent: async () => {},
  hurry: () => {},
  shutdown: async () => {},
};

/** Exports over OTLP when an endpoint is set. Without one, trace ids still flow and the SDK is not loaded. */
export async function startTracer(service: ServiceName, env: Env, log: Log): Promise<Tracer> {
  if (!isExported("TRACES", env)) return silent;
  return (await import("./otlp.ts")).createOtlpTracer(service, env, log);
}
