import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { create, deployment, execute, kubectl, makeNamespace, PATIENCE, prefix, reach } from "./cluster.ts";

const namespace = `${prefix}-outside`;
const host = `outside.${namespace}`;
const PORTS = { model: 8000, ledger: 8001, git: 9418 };

/** All that a deployment talks to: a model, an API whose effects are counted, and the shop's repository. */
export const outside = {
  modelUrl: `http://${host}:${PORTS.model}`,
  ledgerUrl: `http://${host}:${PORTS.ledger}`,
  repositoryUrl: `git://${host}/shop`,
  ledger: reach(namespace, "outside", PORTS.ledger),

  async start() {
    const { outputFiles } = await build({
      entryPoints: [fileURLToPath(new URL("outside-main.ts", import.meta.url))],
      ...{ bundle: true, minify: true, format: "esm", platform: "node", write: false },
    });
    const metadata = { name: "outside" };
    const listening = (port) => ({ tcpSocket: { port }, periodSeconds: 2 });
    const containers = [
      {
        name: "git",
        command: ["sh", "-c", "git init -qb main /tmp/shop && exec git daemon --export-all --base-path=/tmp"],
        readinessProbe: listening(PORTS.git),
      },
      {
        name: "model",
        command: ["node", "/program/main.mjs"],
        volumeMounts: [{ name: "program", mountPath: "/program" }],
        readinessProbe: listening(PORTS.ledger),
      },
    ];
    const ports = Object.entries(PORTS).map(([name, port]) => ({ name, port }));
    await makeNamespace(namespace);
    await create(
      namespace,
      { apiVersion: "v1", kind: "ConfigMap", metadata, data: { "main.mjs": outputFiles[0].text } },
      { apiVersion: "v1", kind: "Service", metadata, spec: { selector: { app: "outside" }, ports } },
      deployment("outside", containers, [{ name: "program", configMap: metadata }]),
    );
    await kubectl(`-n ${namespace} rollout status deployment/outside ${PATIENCE}`);
  },

  /** Commits a size for the pool, and gives the commit's short id. */
  async commit(pool) {
    const steps = `cd /tmp/shop; echo POOL=${pool} >shop.env; git add shop.env
      git -c user.name=Dev -c user.email=dev@example.com commit -qm 'Tidy up'; git rev-parse --short HEAD`;
    const args = ["-n", namespace, "exec", "deployment/outside", "-c", "git", "--", "sh", "-ec", steps];
    return (await execute("kubectl", args)).trim();
  },
};
