import type { Attributes } from "@opentelemetry/api";
import type { ServiceName } from "@watchbill/protocol";
import type { Env } from "./settings.ts";
import type { SpanPlace } from "./traceparent.ts";

export interface SpanStart {
  /** A traceparent. Parents are always passed, never ambient, because they cross services and crashes. */
  parent: string;
  kind?: "client" | "server";
  attributes: Attributes;
  /** For a span that was announced to its children long before it is recorded. */
  announced?: { place: SpanPlace; startMs: number };
}

export interface Span {
  traceparent: string;
  end(result?: { attributes?: Attributes; errorType?: string }): void;
}

export interface Tracer {
  start(name: string, start: SpanStart): Span;
  shutdown(): Promise<void>;
}

const silent: Tracer = {
  start: (_name, { parent }) => ({ traceparent: parent, end: () => {} }),
  shutdown: async () => {},
};

/** Exports over OTLP when an endpoint is set. Without one, trace ids still flow and the SDK is not loaded. */
export async function startTracer(service: ServiceName, env: Env): Promise<Tracer> {
  const endpoint = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT;
  if (!endpoint || env.OTEL_SDK_DISABLED === "true" || env.OTEL_TRACES_EXPORTER === "none") return silent;
  return (await import("./otlp.ts")).createOtlpTracer(service, env);
}
