import { expect } from "vitest";
import { create, deployment, eventually, kubectl, makeNamespace, PATIENCE, prefix } from "./cluster.ts";
import { outside } from "./outside.ts";

const namespace = `${prefix}-shop`;
const run = (args) => kubectl(`-n ${namespace} ${args}`);
const PROGRAM = `[ "$POOL" -ge 10 ] || { echo "FATAL a pool of $POOL is too small"; exit 3; }; exec sleep infinity`;

/** The workload that has the incidents. */
export const shop = {
  namespace,
  pool: async () => Number(await run("get deploy shop -o jsonpath={..containers[0].env[0].value}")),
  healthy: () => run(`rollout status deployment/shop ${PATIENCE}`),

  async start(pool) {
    await makeNamespace(namespace);
    const env = [{ name: "POOL", value: `${pool}` }];
    await create(namespace, deployment("shop", [{ name: "shop", command: ["sh", "-c", PROGRAM], env }]));
    await shop.healthy();
  },

  /** Commits and deploys a pool that is too small. Gives the commit, and the alert that Alertmanager would send. */
  async break(pool) {
    await outside.commit(await shop.pool());
    const commit = await outside.commit(pool);
    await run(`set env deployment/shop POOL=${pool}`);
    // By its second restart a pod waits long enough between tries to be seen failing.
    await eventually(async () =>
      expect(Number(await run("get pods -o jsonpath={..restartCount}"))).toBeGreaterThanOrEqual(2),
    );
    const labels = { alertname: "KubePodCrashLooping", severity: "critical", namespace, deployment: "shop" };
    const alerts = [{ status: "firing", labels, startsAt: new Date().toISOString(), fingerprint: commit }];
    return { commit, alert: { version: "4", status: "firing", groupKey: commit, alerts } };
  },
};
