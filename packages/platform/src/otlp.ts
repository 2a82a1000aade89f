import {
  type Context,
  ROOT_CONTEXT,
  type SpanContext,
  SpanKind,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from "@opentelemetry/resources";
import {
  AlwaysOnSampler,
  BasicTracerProvider,
  ParentBasedSampler,
  type SpanExporter,
} from "@opentelemetry/sdk-trace-base";
import { Fault, required, type ServiceName } from "@watchbill/protocol";
import type { Log } from "./log.ts";
import type { Env } from "./settings.ts";
import { SpanOutbox } from "./span-outbox.ts";
import { formatTraceparent, parseTraceparent, randomHex, type SpanPlace } from "./traceparent.ts";
import type { Span, Tracer } from "./tracing.ts";

const KINDS = { client: SpanKind.CLIENT, server: SpanKind.SERVER };
const CAPTURING = ["true", "span_only", "span_and_event"];

async function createExporter(env: Env): Promise<SpanExporter> {
  const protocol =
    env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL || env.OTEL_EXPORTER_OTLP_PROTOCOL || "http/protobuf";
  if (protocol === "http/protobuf") return new ProtobufExporter();
  if (protocol === "http/json") return new JsonExporter();
  if (protocol === "grpc") return new (await import("./otlp-grpc.ts")).OTLPTraceExporter();
  throw new Fault(
    "INVALID_SETTINGS",
    `The OTLP protocol "${protocol}" is not supported. Use http/protobuf, http/json or grpc.`,
  );
}

function spanContextOf(traceparent = ""): SpanContext | undefined {
  const place = parseTraceparent(traceparent);
  return (
    place && { traceId: place.traceId, spanId: place.spanId, traceFlags: Number.parseInt(place.flags, 16) }
  );
}

function under(traceparent: string): Context {
  const parent = spanContextOf(traceparent);
  return parent ? trace.setSpanContext(ROOT_CONTEXT, parent) : ROOT_CONTEXT;
}

export async function createOtlpTracer(service: ServiceName, env: Env, log: Log): Promise<Tracer> {
  const exporter = await createExporter(env);
  const outbox = new SpanOutbox(exporter, env);
  outbox.onOutage = (error) =>
    log.warn(`spans are being lost (${error.message}). Check OTEL_EXPORTER_OTLP_ENDPOINT.`);
  let next: SpanPlace | undefined;
  // The SDK takes ids only from its generator.
  const idGenerator = {
    generateTraceId: () => next?.traceId ?? randomHex(32),
    generateSpanId: () => next?.spanId ?? randomHex(16),
  };
  // This one has the sampler that the environment names, and exports nothing.
  const sampling = new BasicTracerProvider({ idGenerator }).getTracer("watchbill");
  const recording = new BasicTracerProvider({
    idGenerator,
    sampler: new ParentBasedSampler({ root: new AlwaysOnSampler() }),
    resource: defaultResource()
      .merge(resourceFromAttributes({ "service.name": `watchbill-${service}` }))
      .merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [
      { onStart() {}, onEnd: (span) => outbox.add(span), async forceFlush() {}, async shutdown() {} },
    ],
  }).getTracer("watchbill");

  function sample(place: string, parent: string): string {
    next = required(parseTraceparent(place), "traceparent");
    const isSampled = sampling.startSpan("", {}, under(parent)).isRecording();
    return formatTraceparent({ ...next, flags: isSampled ? "01" : "00" });
  }

  function record({ name, parent, place, link, kind, startMs, endMs, attributes, errorType }: Span): number {
    next = parseTraceparent(place ?? "");
    const linked = spanContextOf(link);
    const links = linked && [{ context: linked }];
    const options = { attributes, links, kind: kind && KINDS[kind], startTime: new Date(startMs) };
    const span = recording.startSpan(name, options, under(parent));
    if (errorType) span.setAttribute("error.type", errorType).setStatus({ code: SpanStatusCode.ERROR });
    // The two times may come from different machines.
    span.end(new Date(Math.max(startMs, endMs)));
    return outbox.taken;
  }

  return {
    exports: true,
    capturesContent: CAPTURING.includes(
      env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT?.toLowerCase() ?? "",
    ),
    sample,
    record,
    isSent: (ticket) => ticket <= outbox.gone,
    sent: () => outbox.sent(),
    hurry: () => outbox.hurry(),
    async shutdown() {
      outbox.hurry();
      await outbox.sent();
      // It would wait for a collector that hangs.
      void exporter.shutdown().catch(() => {});
    },
  };
}
