// A module of its own, so that gRPC is loaded only by those who export with it.
export { OTLPMetricExporter } from "@opentelemetry/exporter-metrics-otlp-grpc";
