import { defineConfig } from "vitest/config";

const project = (name: string, include: string[], timeoutMs: number) => ({
  test: { name, include, testTimeout: timeoutMs, hookTimeout: timeoutMs },
});

export default defineConfig({
  test: {
    maxWorkers: 2,
    globalSetup: "test/support/programs.ts",
    projects: [
      project("unit", ["{packages,services,apps}/*/src/**/*.test.ts"], 30_000),
      project("system", ["test/*.test.ts"], 90_000),
      // These need Chromium.
      project("browser", ["test/browser/*.test.ts"], 120_000),
      // These need a Kubernetes cluster, a Docker engine or Prometheus.
      project("cluster", ["test/cluster/*.test.ts"], 240_000),
      // These read other people's files from a folder beside the checkout.
      project("shared", ["test/shared/*.test.ts"], 30_000),
    ],
  },
});
