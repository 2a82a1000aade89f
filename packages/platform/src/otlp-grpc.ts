// A module of its own, so that gRPC is loaded only by those who export over it.
export { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-grpc";
