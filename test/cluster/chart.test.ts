import { execFileSync, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { chmodSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadSettings } from "@watchbill/platform";
import { expect, onTestFinished, test } from "vitest";

if (!process.env.KUBECONFIG) throw new Error("Set KUBECONFIG to a cluster that can be thrown away.");

const CHART = "deploy/helm/watchbill";
const IMAGES = { image: { registry: "local", tag: "test" } };
const PILOT = { profile: "pilot" };
const SPACES = {
  files: { "ops/agent/triage.md": "---\nid: triage\ndescription: Triages\n---\nTriage it.\n" },
};
const PROFILES = {
  default: {},
  pilot: PILOT,
  "services off": { services: { enabled: false } },
  "the pilot, off": { ...PILOT, services: { enabled: false } },
  "one NATS server": { nats: { replicas: 1 }, spaces: SPACES },
  "a team's own parts": {
    credentials: { existingSecret: "ours" },
    nats: { external: { url: "tls://a.example:4222,tls://b.example:4222", caSecret: "ca" } },
    spaces: { volume: { persistentVolumeClaim: { claimName: "spaces" } }, path: "current" },
    ingress: { enabled: true, host: "watchbill.example", tlsSecret: "tls" },
    networkPolicy: { gatewayFrom: [{ podSelector: {} }] },
    sandbox: { runtimeClass: "gvisor", workspaceMb: 512, imagePullSecrets: ["pull"] },
    kubernetes: { remediation: { cordon: true } },
  },
};

const run = (program, args, input?) =>
  execFileSync(program, args.split(" "), { input, encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 26 });
const kubectl = (args, input?) => run("kubectl", args, input);
const helm = (args, values) => run("helm", `${args} ${CHART} --values -`, JSON.stringify(values));
/** An empty patch makes kubectl a reader of YAML. */
const objectsOf = (text) =>
  kubectl('patch --local -f - --type merge -p {} -o jsonpath={@}{"\\n"}', text)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const render = (values) => objectsOf(helm("template watchbill", values));
const list = (items) => JSON.stringify({ apiVersion: "v1", kind: "List", items });
const templates = (objects) =>
  Object.fromEntries(
    objects
      .filter(({ spec }) => spec?.template)
      .map(({ metadata, spec }) => [metadata.name.replace("watchbill-", ""), spec.template]),
  );

function newNamespace(prefix = "test") {
  const namespace = `${prefix}-${randomUUID().slice(0, 8)}`;
  kubectl(`create namespace ${namespace}`);
  kubectl(`label namespace ${namespace} pod-security.kubernetes.io/enforce=restricted`);
  onTestFinished(() => void kubectl(`delete namespace ${namespace} --wait=false`));
  return namespace;
}

/** The cluster may have no provisioner. */
function addVolume(namespace, name) {
  const path = mkdtempSync(join(tmpdir(), "volume-"));
  chmodSync(path, 0o777);
  const spec = {
    capacity: { storage: "10Gi" },
    accessModes: ["ReadWriteOnce"],
    hostPath: { path },
    claimRef: { namespace, name },
  };
  const metadata = { name: `${namespace}-${name}` };
  kubectl("create -f -", list([{ apiVersion: "v1", kind: "PersistentVolume", metadata, spec }]));
  onTestFinished(() => void kubectl(`delete pv ${metadata.name} --wait=false`));
}

function install(values, claims) {
  const namespace = newNamespace();
  for (const claim of claims) addVolume(namespace, claim);
  const here = (args, input?) => kubectl(`-n ${namespace} ${args}`, input);
  const upgrade = (more = {}) => {
    try {
      const all = { ...IMAGES, ...values, ...more };
      return helm(`upgrade --install --wait --timeout 150s -n ${namespace} watchbill`, all);
    } catch (error) {
      const logs = `-n ${namespace} logs -l app.kubernetes.io/name=watchbill --prefix --tail=15 --ignore-errors`;
      console.log(here("get pods"), here("get events --field-selector type=Warning"));
      console.log(spawnSync("kubectl", logs.split(" "), { encoding: "utf8" }).stdout);
      throw error;
    }
  };
  onTestFinished(() => void run("helm", `uninstall -n ${namespace} watchbill`));
  return { namespace, here, upgrade, notes: upgrade() };
}

test.for(Object.entries(PROFILES))("%s: lints, renders the same twice, and is restricted", ([, values]) => {
  const namespace = newNamespace();
  helm("lint --strict", values);
  const text = helm(`template watchbill -n ${namespace}`, values);
  expect(helm(`template watchbill -n ${namespace}`, values)).toBe(text);

  const objects = objectsOf(text);
  const file = join(mkdtempSync(join(tmpdir(), "settings-")), "watchbill.yaml");
  writeFileSync(file, objects.find(({ data }) => data?.["watchbill.yaml"]).data["watchbill.yaml"]);
  loadSettings({ WATCHBILL_CONFIG: file });

  // Only a pod is refused for its security level, and only with its account in place.
  const accounts = objects.filter(({ kind }) => kind === "ServiceAccount");
  kubectl("apply -f -", list(accounts));
  const pods = Object.entries(templates(objects)).map(([name, { spec }]) => {
    const claimed = name === "nats" ? [{ name: "data", emptyDir: {} }] : [];
    const volumes = [...(spec.volumes ?? []), ...claimed];
    return { apiVersion: "v1", kind: "Pod", metadata: { name, namespace }, spec: { ...spec, volumes } };
  });
  const moved = objects.map((object) =>
    object.metadata.namespace ? { ...object, metadata: { ...object.metadata, namespace } } : object,
  );
  kubectl("apply --dry-run=server -f -", list([...moved, ...pods]));
});

test.for([
  [{ operator: { replica: 3 } }, "replica"],
  [{ nats: { replicas: 2 } }, "replicas"],
  [{ nats: { external: { url: "nats://me:secret@nats:4222" } } }, "url"],
  [{ ingress: { enabled: true } }, "Set ingress.host"],
  [{ autoscaling: { enabled: true } }, "Set autoscaling.prometheusUrl"],
  [{ spaces: { ...SPACES, volume: { emptyDir: {} } } }, "not both"],
  [{ sandbox: { namespace: "ops" } }, "Name another"],
  [{ sandbox: { namespace: "default", createNamespace: false } }, "hold nothing else"],
  [{ kubernetes: { remediation: { namespaces: ["ops"] } } }, "a namespace of its own"],
])("refuses %j", ([values, message]) => {
  expect(() => helm("template watchbill -n ops", values)).toThrow(message);
});

test("each pod is given only its own secrets", () => {
  const values = { operator: { existingSecret: "models" }, toolRunner: { existingSecret: "resources" } };
  const { nats: _, credentials: __, ...pods } = templates(render(values));
  const secretsOf = ({ containers: [{ env, envFrom = [] }], volumes, automountServiceAccountToken }) => [
    ...volumes.flatMap(({ secret }) => secret?.items.map(({ key }) => key) ?? []),
    ...env.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef?.key ?? []),
    ...envFrom.map(({ secretRef }) => secretRef.name),
    ...(automountServiceAccountToken ? ["service account"] : []),
  ];
  const given = Object.entries(pods).map(([name, { spec }]) => [
    name,
    secretsOf(spec).filter((secret) => !secret.endsWith(".pub")),
  ]);
  expect(Object.fromEntries(given)).toEqual({
    registry: ["registry.key", "nats-registry"],
    operator: ["nats-operator", "models"],
    "hook-gate": ["hook-gate.key", "permit.secret", "nats-hook-gate"],
    "tool-runner": ["permit.secret", "nats-tool-runner", "resources", "service account"],
    gateway: ["gateway.key", "token", "nats-gateway"],
    admin: ["nats-admin"],
  });
  expect(secretsOf(templates(render(PROFILES["services off"])).admin.spec)).toContain("gateway.key");
});

test("a change of settings rolls the services, and not NATS", () => {
  const [before, after] = [{}, { settings: { mode: "propose" } }].map((values) => templates(render(values)));
  expect(after["hook-gate"]).not.toEqual(before["hook-gate"]);
  expect(after.nats).toEqual(before.nats);
});

test("an autoscaler is left to set the operators' number", () => {
  const objects = render({
    autoscaling: { enabled: true, prometheusUrl: "http://prometheus:9090" },
    monitoring: { serviceMonitor: true, prometheusRule: true },
  });
  const specOf = (kind, name) => objects.find((it) => it.kind === kind && it.metadata.name === name).spec;
  expect(specOf("Deployment", "watchbill-operator")).not.toHaveProperty("replicas");
  expect(specOf("ScaledObject", "watchbill-operator").triggers[0].metadata.threshold).toBe("192");
  expect(specOf("PrometheusRule", "watchbill").groups[0].rules[0].alert).toBe("WatchbillUncertainEffect");
});

test.for([
  [
    "default",
    () => ({}),
    ["list pods -A", "get pods --subresource=log -n SHOP", "create pods --subresource=exec -n SANDBOX"],
    ["get secrets -n SHOP", "list secrets -n SANDBOX", "create pods -n OWN", "patch deployments -n SHOP"],
  ],
  [
    "pilot",
    () => PILOT,
    ["list pods -A"],
    ["create pods -n SANDBOX", "create pods -n OWN", "get secrets -n OWN"],
  ],
  [
    "one namespace",
    (shop) => ({ kubernetes: { namespaces: [shop], remediation: { namespaces: [shop] } } }),
    ["list pods -n SHOP", "patch deployments -n SHOP"],
    ["list pods -n OWN", "patch deployments -n OWN", "delete deployments -n SHOP", "patch nodes -A"],
  ],
])("%s: what the runner may do", ([, valuesFor, allowed, refused]) => {
  const names = { OWN: newNamespace(), SHOP: newNamespace(), SANDBOX: newNamespace("sandbox") };
  const values = { ...valuesFor(names.SHOP), sandbox: { namespace: names.SANDBOX, createNamespace: false } };
  const objects = objectsOf(helm(`template watchbill -n ${names.OWN}`, values));
  const rights = list(objects.filter(({ kind }) => kind.includes("Role")));
  kubectl("create -f -", rights);
  onTestFinished(() => void kubectl("delete -f -", rights));

  const may = (account) => (what) => {
    const args = `auth can-i ${what.replace(/OWN|SHOP|SANDBOX/, (name) => names[name])} --as`.split(" ");
    const as = `system:serviceaccount:${names.OWN}:${account}`;
    return spawnSync("kubectl", [...args, as], { encoding: "utf8" }).stdout.startsWith("yes");
  };
  expect([...allowed, ...refused].filter(may("watchbill-tool-runner"))).toEqual(allowed);
  expect(allowed.filter(may("watchbill"))).toEqual([]);
});

test("the pilot starts, answers, logs no secret, and keeps its credentials through an upgrade", () => {
  const { here, upgrade, notes } = install(PILOT, ["watchbill-pilot"]);
  const secret = () => JSON.parse(here("get secret watchbill-credentials -o json")).data;
  const agents = (url) =>
    here(`exec deploy/watchbill-pilot -- env WATCHBILL_URL=${url} watchbill agents --json`);
  const first = secret();
  expect(notes).toContain("watchbill run incident-commander");
  expect(agents("http://watchbill:7420")).toContain("incident-commander");
  expect(here("exec deploy/watchbill-pilot -- watchbill runs --json")).toContain("{");
  const log = here("logs deploy/watchbill-pilot");
  expect(log).not.toContain(atob(first.token));
  expect(log).not.toContain("caller:");

  upgrade({ spaces: SPACES });
  expect(secret()).toEqual(first);
  expect(agents("http://127.0.0.1:7420")).toContain("triage");
});

test("the default profile starts, on three NATS servers", () => {
  const claims = [0, 1, 2].map((n) => `data-watchbill-nats-${n}`);
  const { here } = install({ admin: { enabled: true } }, claims);
  expect(here("exec deploy/watchbill-gateway -- watchbill agents --json")).toContain("incident-commander");
  expect(here("exec deploy/watchbill-admin -- watchbill storage")).toMatch(/^WATCHBILL_WORK .* 3 *$/m);
  expect(here("exec deploy/watchbill-admin -- watchbill backup -")).not.toBe("");
});
