import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { watchbill } from "./support/command.ts";
import { deploy } from "./support/deployment.ts";
import { scratch } from "./support/folders.ts";
import { call, calls } from "./support/model.ts";

/** A PATH with no docker, and a bubblewrap that the kernel refuses. */
function bareMachine() {
  const PATH = scratch({
    bwrap: "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n",
  });
  chmodSync(join(PATH, "bwrap"), 0o755);
  for (const name of ["nats-server", "rg", "sh", "setpriv", "kill", "cat"])
    symlinkSync(execFileSync("which", [name], { encoding: "utf8" }).trim(), join(PATH, name));
  return { PATH };
}

test("with no sandbox, the demo fixes the service through its API", async () => {
  const cwd = scratch();
  const { code, json, stderr } = await watchbill(["demo", "--json"], {
    cwd,
    env: { ...bareMachine(), TMPDIR: cwd },
  });

  expect([code, stderr]).toEqual([0, expect.stringContaining("No sandbox starts here")]);
  expect(json.text).toMatch(/pool exhausted.*poolSize from 20 to 2.*"healthy":true,"release":41/s);
  expect(json.actions).toMatchObject([{ tool: "checkout_send" }]);
});

test("with no sandbox, file, Kubernetes and Prometheus tools work, and bash says what to do", async () => {
  const answers = {
    "/api/v1/query": {
      status: "success",
      data: { resultType: "vector", result: [{ metric: { job: "cart" }, value: [1, "7"] }] },
    },
  };
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    if (pathname.endsWith("/log")) return response.end("panic: no database\n");
    const pod = {
      metadata: { namespace: "shop", name: "cart" },
      spec: { containers: [{ name: "cart" }] },
      status: {},
    };
    response.setHeader("content-type", "application/json").end(JSON.stringify(answers[pathname] ?? pod));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const kubeconfig = {
    clusters: [{ name: "c", cluster: { server: url, "insecure-skip-tls-verify": true } }],
    users: [{ name: "u", user: {} }],
    contexts: [{ name: "x", context: { cluster: "c", user: "u" } }],
    "current-context": "x",
  };
  const system = await deploy({
    env: { ...bareMachine(), KUBECONFIG: join(scratch({ config: JSON.stringify(kubeconfig) }), "config") },
    settings: {
      mode: "auto",
      sandbox: { images: ["busybox"] },
      resources: {
        prod: { kind: "kubernetes", spaces: ["ops"] },
        metrics: { kind: "prometheus", url, spaces: ["ops"] },
      },
    },
    agents: { solo: { tools: ["*", "docker_run"], resources: ["prod", "metrics"] } },
    parts: {
      solo: [
        calls(
          call("write", { path: "a", content: "needle" }),
          call("grep", { pattern: "needle" }),
          call("k8s_logs", { namespace: "shop", pod: "cart" }),
          call("prom_query", { query: "up" }),
          call("bash", { command: "true" }),
        ),
      ],
    },
  });

  const run = await system.result("solo");
  expect(run.text).toMatch(/a:1:needle.*panic: no database.*job="cart".*7.*Either will do/s);
  expect(run.status).toBe("completed");
  expect(system.model.requests[0].tools).not.toContain("docker_run");
});
