import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from "@opentelemetry/sdk-trace-base";
import { Fault, type ServiceName } from "@watchbill/protocol";
import type { Env } from "./settings.ts";
import { formatTraceparent, parseTraceparent, randomHex, type SpanPlace } from "./traceparent.ts";
import type { Span, SpanStart, Tracer } from "./tracing.ts";

const KINDS = { client: SpanKind.CLIENT, server: SpanKind.SERVER };

function createExporter(env: Env): SpanExporter {
  const protocol =
    env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL || env.OTEL_EXPORTER_OTLP_PROTOCOL || "http/protobuf";
  if (protocol === "http/protobuf") return new ProtobufExporter();
  if (protocol === "http/json") return new JsonExporter();
  throw new Fault("INVALID_SETTINGS", `The OTLP protocol "${protocol}" is not supported. Use http/protobuf.`);
}

export function createOtlpTracer(service: ServiceName, env: Env): Tracer {
  let announced: SpanPlace | undefined;
  const provider = new BasicTracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ "service.name": `watchbill-${service}` }))
      .merge(detectResources({ detectors: [envDetector] })),
    // The SDK takes ids only from its generator.
    idGenerator: {
      generateTraceId: () => announced?.traceId ?? randomHex(32),
      generateSpanId: () => announced?.spanId ?? randomHex(16),
    },
    spanProcessors: [new BatchSpanProcessor(createExporter(env))],
  });
  const tracer = provider.getTracer("watchbill");

  function start(name: string, options: SpanStart): Span {
    const parent = parseTraceparent(options.parent);
    const context = parent
      ? trace.setSpanContext(ROOT_CONTEXT, { ...parent, traceFlags: Number.parseInt(parent.flags, 16) })
      : ROOT_CONTEXT;
    announced = options.announced?.place;
    const { attributes, kind } = options;
    const startTime = options.announced?.startMs;
    const span = tracer.startSpan(name, { attributes, kind: kind && KINDS[kind], startTime }, context);
    return {
      traceparent: formatTraceparent({ ...span.spanContext(), flags: parent?.flags ?? "01" }),
      end({ attributes = {}, errorType } = {}) {
        span.setAttributes(attributes);
        if (errorType) span.setAttribute("error.type", errorType).setStatus({ code: SpanStatusCode.ERROR });
        span.end();
      },
    };
  }

  // A collector that is down costs the last spans, and nothing else.
  return { start, shutdown: () => provider.shutdown().catch(() => {}) };
}
