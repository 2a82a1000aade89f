import { expect, test, vi } from "vitest";
import { startTracer } from "./tracing.ts";

vi.mock("./otlp.ts", () => {
  throw new Error("The SDK was loaded.");
});

const endpoint = { OTEL_EXPORTER_OTLP_ENDPOINT: "http://collector.invalid" };

test.each([{}, { ...endpoint, OTEL_SDK_DISABLED: "TRUE" }, { ...endpoint, OTEL_TRACES_EXPORTER: "none" }])(
  "the SDK is not loaded with %o",
  async (env) => {
    expect((await startTracer("operator", env)).exports).toBe(false);
  },
);
