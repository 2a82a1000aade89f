import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { execute, given, kubectl, makeNamespace, makeVolumes, PATIENCE, prefix, reach } from "./cluster.ts";
import { outside } from "./outside.ts";
import { shop } from "./shop.ts";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const NATS_REPLICAS = 3;

function image(name) {
  const [, repository, tag] = /^(.+):([\w.-]+)$/.exec(name) ?? [];
  if (!tag) throw new Error(`The image ${name} needs a tag.`);
  return { repository, tag };
}

const values = {
  image: image(given.image),
  model: "ollama/scripted",
  services: { env: [{ name: "OLLAMA_HOST", value: outside.modelUrl }] },
  nats: { sizeGi: 1, storageClass: given.storageClass },
  sandbox: { image: image(given.sandboxImage) },
  kubernetes: { namespaces: [shop.namespace], remediation: { namespaces: [shop.namespace] } },
  settings: {
    repository: { url: outside.repositoryUrl },
    models: { contextTokens: { "ollama/scripted": 200_000 } },
    resources: {
      ledger: {
        kind: "http",
        url: outside.ledgerUrl,
        methods: ["POST"],
        spaces: ["load"],
        writers: ["load"],
      },
    },
    rules: [{ id: "ledger", when: 'tool == "ledger_send"', verdict: "allow" }],
  },
};

/** The shipped incident team, and a clerk who writes to the ledger. */
export function spacesWithClerk() {
  const spaces = join(ROOT, "spaces");
  const shipped = readdirSync(join(spaces, "incident/agent"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((path) => [relative(spaces, path), readFileSync(path, "utf8")]);
  const clerk = { id: "clerk", name: "Clerk", tools: [], resources: [{ name: "ledger", write: true }] };
  return {
    ...Object.fromEntries(shipped),
    "load/agent/clerk.md": `---\n${JSON.stringify(clerk)}\n---\nKeep the ledger.\n`,
  };
}

/** An install of the chart, in a namespace of its own. */
export function release(name) {
  const namespace = `${prefix}-${name}`;
  function run(args, ...rest) {
    // Shows where a step that takes minutes has got to.
    if (/^(delete|rollout status statefulset)/.test(args)) console.log(new Date().toISOString(), args);
    return kubectl(`-n ${namespace} ${args}`, ...rest);
  }
  const helm = (verb, args, input?) => execute("helm", [verb, "watchbill", "-n", namespace, ...args], input);
  const apply = (verb, some, ...more) =>
    helm(verb, [join(ROOT, "deploy/helm/watchbill"), "--values=-", ...more], JSON.stringify(some));
  let gateway;

  async function settled() {
    for (const workload of (await run("get statefulsets,deployments -o name")).trim().split("\n"))
      await run(`rollout status ${workload} ${PATIENCE}`);
  }

  /** The values are laid over those that it has. */
  async function upgrade(changed) {
    await apply("upgrade", changed, "--reuse-values", PATIENCE);
    await settled();
  }

  return {
    ...{ namespace, run, settled, upgrade, sandboxNamespace: `${namespace}-watchbill-sandbox` },
    api: (path, body?) => gateway(`/v1/${path}`, body),

    async prepare() {
      await makeNamespace(namespace);
      if (given.hostPath) await makeVolumes(namespace, NATS_REPLICAS);
    },

    async install({ services, ...more } = {}) {
      const all = { ...values, ...more, services: { ...values.services, ...services } };
      await apply("install", all, PATIENCE, ...(given.values ? [`--values=${given.values}`] : []));
      await settled();
      const token = atob(await run("get secret watchbill-credentials -o jsonpath={.data.token}"));
      gateway = reach(namespace, "watchbill", 7420, { authorization: `Bearer ${token}` });
    },

    async uninstall() {
      gateway?.close();
      await helm("uninstall", ["--ignore-not-found"]);
    },
  };
}
