import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { kubernetes } from "../../services/tool-runner/src/resources/kubernetes/index.ts";
import { deploy, dispatch } from "../support/deployment.ts";
import { call, calls } from "../support/model.ts";

const { KUBECONFIG } = process.env;
if (!KUBECONFIG) throw new Error("Set KUBECONFIG to a cluster that can be thrown away.");

const kubectl = (args, input) => execFileSync("kubectl", args.split(" "), { input, encoding: "utf8" });
const eventually = (check) => vi.waitUntil(check, { timeout: 90_000, interval: 500 });

function newNamespace() {
  const namespace = `test-${randomUUID().slice(0, 8)}`;
  kubectl(`create namespace ${namespace}`);
  onTestFinished(() => void kubectl(`delete namespace ${namespace} --wait=false`));
  const run = (args, input) => kubectl(`-n ${namespace} ${args}`, input);
  return {
    namespace,
    run,
    apply: (...items) => run("apply -f -", JSON.stringify({ apiVersion: "v1", kind: "List", items })),
    rolledOut: (name) => run(`rollout status ${name} --timeout=90s`),
    pool: () => run("get deploy shop -o jsonpath={.spec.template.spec.containers[0].env[0].value}"),
  };
}

function workload(name, container, kind = "Deployment") {
  const labels = { app: name };
  const containers = [{ name: "main", image: "local/busybox:1", ...container }];
  const template = { metadata: { labels }, spec: { terminationGracePeriodSeconds: 0, containers } };
  return {
    apiVersion: "apps/v1",
    kind,
    metadata: { name },
    spec: { selector: { matchLabels: labels }, template },
  };
}

function shop(pool) {
  const script =
    'echo starting; [ "$POOL" -ge 5 ] || { echo "FATAL pool of $POOL is too small"; exit 3; }; sleep 9999';
  const deployment = workload("shop", {
    command: ["sh", "-c", script],
    env: [{ name: "POOL", value: `${pool}` }],
  });
  deployment.spec.strategy = { type: "Recreate" };
  return deployment;
}

function start(part, declaration = {}) {
  return deploy({
    settings: {
      resources: { prod: { kind: "kubernetes", spaces: ["ops"], writers: ["ops"], ...declaration } },
    },
    env: { KUBECONFIG },
    agents: { solo: { tools: [], resources: [{ name: "prod", write: true }] } },
    parts: { solo: part },
  });
}

const told = (system) => system.model.requests.at(-1).results.map(({ text }) => text);

async function approveNext(system, id) {
  const approval = await eventually(async () => {
    const run = await system.get(id);
    if (/completed|failed/.test(run.status)) throw new Error(JSON.stringify(run));
    return run.approvals?.find(({ status }) => status === "pending");
  });
  await system.approve(approval.id);
  return approval;
}

test("an agent finds why a Deployment crash-loops, and its approved rollback is verified through a crash", async () => {
  const { namespace, apply, run, rolledOut, pool } = newNamespace();
  apply(shop(20), workload("cart", {}));
  rolledOut("deploy/shop");
  apply(shop(2));
  await eventually(() => run("get events").includes("BackOff"));

  const last = ({ results }) => results.at(-1).text;
  const system = await start([
    calls(call("k8s_list", { kind: "po", namespace })),
    (seen) =>
      calls(
        call("k8s_describe", { kind: "pod", namespace, name: /^(\S+) .*UNHEALTHY/m.exec(last(seen))[1] }),
      ),
    (seen) =>
      calls(
        call("k8s_logs", {
          namespace,
          pod: /^object: Pod \S+\/(\S+)/.exec(last(seen))[1],
          filter: "fatal|panic",
        }),
      ),
    calls(call("k8s_events", { namespace, warnings: true })),
    calls(call("k8s_describe", { kind: "deploy", namespace, name: "shop" })),
    (seen) => {
      const revision = Number(/Changed since revision (\d+)/.exec(last(seen))[1]);
      return calls(call("k8s_rollback", { namespace, name: "shop", revision }));
    },
  ]);
  await system.publish(dispatch("solo", "INC"));
  await system.waiting("INC");
  expect(pool()).toBe("2");
  const { diff } = await approveNext(system, "INC");
  expect(diff).toMatch(/back to revision 1.*^- +value: "2"\n\+ +value: "20"/ms);
  await eventually(() => pool() === "20");
  await system.restart("tool-runner");

  expect((await system.finished("INC")).actions).toMatchObject([{ tool: "k8s_rollback", state: "verified" }]);
  expect(pool()).toBe("20");
  const [pods, pod, log, events] = told(system);
  expect(pods).toMatch(/^2 pods, 1 unhealthy\nName .*\nshop-.*\ncart-/);
  expect(pod).toMatch(/lastTermination: exit 3/);
  expect(pod).toMatch(/owner: ReplicaSet\/shop-/);
  expect(log.trim()).toMatch(/^\S+ FATAL pool of 2 is too small$/);
  expect(events).toMatch(/Warning BackOff Pod\/shop-/);
});

test("restart, scale and cordon are verified, and what cannot work is put to nobody", async () => {
  const { namespace, apply, run, rolledOut } = newNamespace();
  apply(shop(20), workload("db", {}, "StatefulSet"), workload("agent", {}, "DaemonSet"));
  for (const name of ["deploy/shop", "sts/db", "ds/agent"]) rolledOut(name);
  const uids = () => run("get pods -o jsonpath={.items[*].metadata.uid}").split(" ");
  const before = uids();
  const node = kubectl("get nodes -o jsonpath={.items[0].metadata.name}");
  onTestFinished(() => void kubectl(`uncordon ${node}`));

  const approved = [
    call("k8s_restart", { namespace, name: "shop" }),
    call("k8s_restart", { namespace, name: "db", kind: "statefulset" }),
    call("k8s_restart", { namespace, name: "agent", kind: "daemonset" }),
    call("k8s_scale", { namespace, name: "shop", replicas: 2 }),
    call("k8s_cordon", { node }),
    call("k8s_cordon", { node, cordoned: false }),
  ];
  const rest = [
    call("k8s_rollback", { namespace, name: "shop" }),
    call("k8s_describe", { kind: "no", name: node }),
  ];
  const system = await start([...approved, ...rest].map((one) => calls(one)));
  await system.publish(dispatch("solo", "R"));
  for (const _ of approved) await approveNext(system, "R");

  const { actions } = await system.finished("R");
  expect(actions.map(({ state }) => state)).toEqual([...approved.map(() => "verified"), "denied"]);
  expect(told(system).at(-2)).toContain("no other revision");
  expect(told(system).at(-1)).toMatch(/trouble: none seen.*Ready=True.*Pods:.*\/db-0/s);
  expect(uids()).toHaveLength(4);
  expect(uids().filter((uid) => before.includes(uid))).toEqual([]);
});

test("an approval does not cover a Deployment that has changed since", async () => {
  const { namespace, apply, rolledOut, pool } = newNamespace();
  for (const size of [20, 30]) {
    apply(shop(size));
    rolledOut("deploy/shop");
  }
  const system = await start([calls(call("k8s_rollback", { namespace, name: "shop" }))]);
  await system.publish(dispatch("solo", "R"));
  await system.waiting("R");
  apply(shop(40));
  await approveNext(system, "R");

  expect((await system.finished("R")).actions[0].state).toMatch(/denied|failed/);
  expect(pool()).toBe("40");
});

test("a repeated rollback does not roll forward, and its probe fails while pods crash", async () => {
  const { namespace, apply, run, rolledOut, pool } = newNamespace();
  apply(shop(2));
  await eventually(() => run("get pods -o name"));
  apply(shop(20));
  rolledOut("deploy/shop");
  const operations = await kubernetes
    .open({}, { name: "prod", env: { KUBECONFIG }, conceal: String })
    .operations();
  const rollback = operations.find(({ definition }) => definition.name === "k8s_rollback");
  const given = [
    { namespace, name: "shop" },
    { callId: "R~1-0", signal: new AbortController().signal },
  ];

  await expect(rollback.probe(...given)).rejects.toThrow("does not have this call's change");
  await rollback.run(...given);
  expect(await rollback.run(...given)).toContain("already");
  expect(pool()).toBe("2");
  await eventually(async () => {
    const { message } = await rollback.probe(...given).catch((error) => error);
    expect(message).toContain("is not healthy");
    return message.includes("last exit 3");
  });
});

test("no Secret's value and no pod's password reaches the model or the approver", async () => {
  const { namespace, apply, run } = newNamespace();
  const vault = (password) =>
    workload("vault", {
      command: ["sh", "-c", 'echo "given $GIVEN and $DB_PASS" | tee /dev/termination-log; exit 1'],
      args: ["--db-password", `${password}-argument`, `--token=${password}-flag`],
      env: [
        { name: "DB_PASS", value: `${password} with spaces` },
        { name: "STORE", value: `postgres://app:${password}-address@db/app` },
        { name: "GIVEN", valueFrom: { secretKeyRef: { name: "login", key: "word" } } },
      ],
    });
  const metadata = { name: "login", annotations: { copy: "marmalade" } };
  apply({ apiVersion: "v1", kind: "Secret", metadata, stringData: { word: "marmalade" } }, vault("quince"));
  await eventually(() => run("get pods -o name"));
  const first = run("get pods -o jsonpath={.items[0].metadata.name}");
  apply(vault("damson"));
  const pod = await eventually(() =>
    run("get events --field-selector reason=BackOff -o jsonpath={.items[*].involvedObject.name}")
      .split(" ")
      .find((name) => name !== first),
  );

  const objects = { secret: "login", pod, deployment: "vault" };
  const system = await start([
    calls(
      call("k8s_logs", { namespace, pod }),
      call("k8s_logs", { namespace, pod, filter: "given m" }),
      call("k8s_list", { kind: "secrets" }),
      ...Object.entries(objects).flatMap(([kind, name]) => [
        call("k8s_list", { kind, namespace }),
        call("k8s_get", { kind, namespace, name }),
        call("k8s_describe", { kind, namespace, name }),
      ]),
    ),
    calls(call("k8s_rollback", { namespace, name: "vault" })),
  ]);
  await system.publish(dispatch("solo", "R"));
  const { approvals } = await system.waiting("R");

  const results = told(system);
  expect(results[0]).toContain("given [REDACTED] and [REDACTED]");
  expect(results[1]).toContain("None of 1 lines matches");
  for (const text of results.slice(2)) expect(text).toMatch(/login|vault/);
  expect(results[4]).toMatch(/word: .?\[REDACTED/);
  expect(approvals[0].diff).toContain("Only hidden values differ");
  expect(JSON.stringify([results, approvals])).not.toMatch(
    new RegExp(`marmalade|${btoa("marmalade")}|quince|damson`),
  );
});

test("an allow-list holds, lists are paged, and mistakes are explained", async () => {
  const { namespace, apply } = newNamespace();
  const labels = { many: "yes" };
  apply(
    ...Array.from({ length: 60 }, (_, n) => ({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: `c${n}`, labels },
    })),
  );
  const cases = [
    ["k8s_scale", { namespace: "default", name: "shop", replicas: 0 }, /reaches only/],
    ["k8s_list", { kind: "cm", selector: "many=yes" }, /^60 configmaps.*use page=2/s],
    ["k8s_list", { kind: "ConfigMap", selector: "many=yes", page: 2 }, /\| c9 \|/],
    ["k8s_list", { kind: "services" }, /No services found/],
    ["k8s_list", { kind: "deployments.apps" }, /No deployments found/],
    ["k8s_list", { kind: "nodes" }, /1 nodes, 0 unhealthy/],
    ["k8s_list", { kind: "svc", namespace: "default" }, /reaches only/],
    ["k8s_list", { kind: "clusterroles" }, /reaches only/],
    ["k8s_list", { kind: "widgets" }, /no kind "widgets".*pods/],
    ["k8s_list", { kind: "cm", selector: "a b" }, /answered 400/],
    ["k8s_get", { kind: "cm", name: "c1" }, /Give `namespace`/],
    ["k8s_get", { kind: "cm", namespace, name: "../secrets" }, /name/],
    ["k8s_logs", { namespace, pod: "absent" }, /not found.*k8s_list/s],
  ];
  const system = await start(
    cases.map(([tool, input]) => calls(call(tool, input))),
    {
      namespaces: [namespace],
    },
  );
  await system.result("solo");
  expect(told(system)).toEqual(cases.map(([, , expected]) => expect.stringMatching(expected)));
});
