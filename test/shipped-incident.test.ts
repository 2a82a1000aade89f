import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { writeFiles } from "./support/folders.ts";
import { call, calls, invoke } from "./support/model.ts";
import { deployShipped } from "./support/shipped.ts";

const pod = (name, status) => ({
  kind: "Pod",
  metadata: { name, namespace: "shop" },
  spec: { containers: [{ name: "app", image: "cart:2", resources: { limits: { memory: "64Mi" } } }] },
  status: { phase: "Running", containerStatuses: [{ name: "app", ...status }] },
});
const pods = [
  pod("cart-a", { ready: true, restartCount: 0, state: { running: {} } }),
  pod("cart-b", {
    ready: false,
    restartCount: 7,
    state: { waiting: { reason: "CrashLoopBackOff", message: 'back-off\n"app"' } },
    lastState: { terminated: { reason: "OOMKilled", exitCode: 137 } },
  }),
  {
    kind: "Node",
    metadata: { name: "n1" },
    status: { conditions: [{ type: "DiskPressure", status: "True" }] },
  },
  { kind: "Event", type: "Warning", reason: "BackOff", count: 9, involvedObject: { name: "cart-b" } },
];
const values = ["0.1", "0.2", "NaN", "2.5", "2.4"].map((value, minute) => [1772359200 + 60 * minute, value]);
const evidence = {
  "pods.json": JSON.stringify({ kind: "List", items: pods }, null, 2),
  "cut.json": '{"items": [{"kind": "Pod"',
  "describe.txt":
    "Name:   cart-b\nLabels:  a=b\nContainers:\n  app:\n    Last State:  Terminated\n      Exit Code:   137\nEvents:\n  Warning  BackOff  2m\n",
  "logs/cart.log": [
    "2026-03-01T10:02:00Z INFO served",
    "2026-03-01T10:03:00Z ERROR no connection after 31ms request_id=zk",
    "2026-03-01T10:04:00Z WARN 100% of $(pool) [used",
    "2026-03-01T10:05:00Z ERROR no connection after 250ms request_id=qp",
  ].join("\n"),
  "logs/cart.log.1.gz": gzipSync("2026-03-01T10:01:00Z ERROR no connection after 5ms request_id=ab\n"),
  "p99.json": JSON.stringify({ data: { result: [{ metric: { __name__: "p99", job: "cart" }, values }] } }),
  "scrape.txt": '# TYPE hits_total counter\nhits_total{path="/a} b"} 12 1772359200000\nup 1\n',
};
const good = "limits:\r\n  memory: 512Mi\r\nreplicas: 2";
const bad = good.replace("512Mi", "64Mi");

test("the analysts summarise saved evidence and history", async () => {
  const { use, commit } = await deployShipped(evidence);
  commit("Add the cart", { "cart.yaml": good });
  commit("Tidy up", { "cart.yaml": bad });

  const [json, described, cut] = await use(
    "kubernetes-analyst",
    ...["pods.json", "describe.txt", "cut.json"].map((path) => call("kube-summary", { path })),
  );
  expect(json).toMatch(/^Objects: 4. Marked ! for attention: 3.\n! Pod shop\/cart-b/);
  expect(json).toContain(
    'limits memory=64Mi\n    state waiting reason=CrashLoopBackOff message=back-off "app"',
  );
  expect(json).toMatch(/OOMKilled exitCode=137.*DiskPressure=True.*BackOff count=9\nPod shop\/cart-a/s);
  expect(described).toMatch(/app:\n.*Terminated\n.*Exit Code: 137\nEvents:\n.*BackOff/);
  expect(described).not.toContain("Labels");
  expect(cut).toContain("Invalid JSON");

  const [errors, literal] = await use(
    "log-analyst",
    call("log-signatures", { path: "logs" }),
    call("log-signatures", { path: "logs/cart.log", containing: "$(pool) [" }),
  );
  expect(errors).toContain(
    "4 of 5 lines match. Signatures: 2.\n\n3x ERROR no connection after #ms request_id=#\n" +
      "  first 2026-03-01T10:01:00Z, last 2026-03-01T10:05:00Z\n  logs/cart.log.1.gz:1:",
  );
  expect(literal).toMatch(/^1 of 4 lines.*cart.log:3: .* 100% of/s);

  const [range, scrape] = await use(
    "metrics-analyst",
    call("metric-summary", { path: "p99.json" }),
    call("metric-summary", { path: "scrape.txt", containing: "hits" }),
  );
  expect(range).toContain('p99{job="cart"} 5 samples, 4 finite');
  expect(range).toContain("largest step from 0.2 to 2.5 at 2026-03-01T10:03:00Z");
  expect(scrape).toBe('1 of 2 series.\nhits_total{path="/a} b"} 12 (counter)');

  const [history, earlier, diff, option] = await use(
    "change-analyst",
    call("recent-changes", { path: "cart.yaml" }),
    call("recent-changes", { until: "2026-03-01T09:00:00Z" }),
    call("show-change", { revision: "HEAD" }),
    call("show-change", { revision: "--all" }),
  );
  expect(history).toMatch(/2026-03-01T09:55:00\S+ Ada: Tidy up\s+cart.yaml.*Add the cart/s);
  expect(earlier).toBe("## main");
  expect(diff).toMatch(/- {2}memory: 512Mi\s+\+ {2}memory: 64Mi/);
  expect(option).toContain("no such commit");
});

test("the commander gets a runbook, and the remediator's narrow fix waits for approval", async () => {
  const system = await deployShipped(evidence);
  const { use, commit, file, parts } = system;
  commit("Add the cart", { "cart.yaml": good });
  commit("Tidy up", { "cart.yaml": bad });
  const restore = call("restore-file", { path: "cart.yaml", revision: "HEAD~1" });
  parts["Incident commander"] = [calls(invoke("kubernetes-analyst")), calls(invoke("remediator"))];
  parts["Kubernetes analyst"] = [calls(call("kube-summary", { path: "pods.json" }))];
  parts.Remediator = [calls(restore)];

  const id = await system.start("incident-commander", "The cart is OOMKilled.");
  const { approvals } = await system.waiting(id);
  expect(file("cart.yaml")).toBe(bad);
  await system.approve(approvals[0].id);
  const run = await system.finished(id);
  expect(run.actions).toMatchObject([{ tool: "restore-file", state: "verified" }]);
  expect(run.text).toContain("exitCode=137");
  expect(file("cart.yaml")).toBe(good);
  const briefing = JSON.stringify(system.model.requests[0].body);
  expect(briefing).toContain("container_memory_working_set_bytes");
  expect(briefing).not.toContain("node_filesystem_avail_bytes");

  writeFiles(system.workspace, { "cart.yaml": bad });
  const replace = (before) =>
    call("replace-line", { path: "cart.yaml", line: 2, before, after: "memory: $1&" });
  const [stale, , again, dirty] = await use(
    "remediator",
    ...["memory: 1Gi", "memory: 64Mi", "memory: 64Mi"].map(replace),
    restore,
  );
  expect(stale).toContain("Nothing was changed");
  expect(again).toContain("now reads: memory: $1&");
  expect(dirty).toContain("uncommitted changes");
  expect(file("cart.yaml")).toBe("limits:\r\n  memory: $1&\r\nreplicas: 2");
});
