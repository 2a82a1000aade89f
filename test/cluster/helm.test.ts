// The chart from install to restore. Each step builds on the last. docs/images.md says how to run it on any cluster.
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { create, diagnose, eventually, given, kubectl, namesOf, PATIENCE } from "./helm/cluster.ts";
import { dispatch, ended, underLoad } from "./helm/load.ts";
import { outside } from "./helm/outside.ts";
import { release, spacesWithClerk } from "./helm/release.ts";
import { EFFECTS_PER_RUN } from "./helm/script.ts";
import { shop } from "./helm/shop.ts";

const STEP_MS = 20 * 60_000;
const CLERKS = 6;
const GOOD_POOL = 20;
const first = release("first");
const second = release("second");
const waiver = { sandbox: { waiveNetworkCheck: given.waived } };

const published = (install, id) =>
  eventually(async () => expect(JSON.stringify(await install.api("agents"))).toContain(`"${id}"`));

async function sendAlert(install, alert) {
  const { incidents } = await install.api("alerts/alertmanager?agent=incident-commander", alert);
  expect(incidents).toMatchObject([{ state: "investigating" }]);
  return incidents[0].runId;
}

async function pendingApproval(install, id) {
  const run = await eventually(async () => {
    const run = await install.api(`runs/${id}`);
    expect(run.status, JSON.stringify(run)).not.toMatch(/queued|running/);
    return run;
  });
  expect(run.approvals, JSON.stringify(run)).toMatchObject([{ tool: "k8s_rollback", status: "pending" }]);
  return run.approvals[0];
}

async function approveRollback(install, { id, commit, pool }) {
  const approval = await pendingApproval(install, id);
  expect(approval.diff).toMatch(new RegExp(`^- +value: "${pool}"\\n\\+ +value: "${GOOD_POOL}"`, "m"));
  expect(await shop.pool()).toBe(pool);
  await install.api(`approvals/${approval.id}/approve`, {});

  const run = await ended(install, id);
  expect(run, JSON.stringify(run)).toMatchObject({
    status: "completed",
    text: expect.stringContaining(`Commit ${commit} cut the pool to ${pool}.`),
    actions: [{ tool: "k8s_rollback", state: "verified" }],
  });
  expect(await shop.pool()).toBe(GOOD_POOL);
  await shop.healthy();
}

async function breakShop(install, pool) {
  const { commit, alert } = await shop.break(pool);
  return { id: await sendAlert(install, alert), commit, pool };
}

let failed = false;
beforeEach(({ onTestFailed, skip }) => {
  skip(failed, "An earlier step failed.");
  onTestFailed(async () => {
    failed = true;
    console.error(await diagnose());
  }, STEP_MS);
});

afterAll(async () => {
  outside.ledger.close();
  await Promise.allSettled([first.uninstall(), second.uninstall()]);
  for (const kind of ["namespaces", ...(given.hostPath ? ["persistentvolumes"] : [])])
    for (const name of await namesOf(kind))
      await kubectl(`delete ${kind} ${name} --wait=false --ignore-not-found`);
}, STEP_MS);

describe("the chart", { timeout: STEP_MS }, () => {
  let incident;

  test("installs in a restricted namespace", async () => {
    await Promise.all([outside.start(), shop.start(GOOD_POOL), first.prepare()]);
    await outside.commit(GOOD_POOL + 1);
    await first.install();
    await published(first, "incident-commander");
    expect(await first.run("get statefulset watchbill-nats -o jsonpath={.status.readyReplicas}")).toBe("3");
  });

  test.runIf(given.waived)("runs no command on an open network until that is waived", async () => {
    await dispatch(first, "change-analyst", "unwaived");
    const { text } = await ended(first, "unwaived");
    expect(text).toContain("waiveNetworkCheck");
    expect(text).not.toContain("Tidy up");
    await first.upgrade(waiver);
  });

  test("takes the alert of a broken Deployment", async () => {
    incident = await breakShop(first, 2);
  });

  test("finds the cause through the cluster and a sandbox pod, and verifies the approved rollback", async () => {
    const sandboxes = () => kubectl(`-n ${first.sandboxNamespace} get pods -o yaml`);
    await pendingApproval(first, incident.id);
    expect(await sandboxes()).toContain(incident.id);
    await approveRollback(first, incident);
  });

  test("loses no run and repeats no effect when pods are deleted and the release is upgraded", async () => {
    await first.upgrade({ spaces: { files: spacesWithClerk() } });
    await published(first, "clerk");
    const pods = async () =>
      JSON.parse(await first.run("get pods -o json")).items.filter(
        ({ metadata }) => !metadata.deletionTimestamp,
      );

    const runs = await underLoad(first, CLERKS, async (flowing) => {
      const recovered = () => first.settled().then(flowing);
      await flowing();
      for (const component of ["operator", "tool-runner"]) {
        const victims = `-l app.kubernetes.io/component=${component}`;
        await first.run(`delete pod ${victims} ${PATIENCE}`);
        await recovered();

        // Again, with no time to drain, and with effects that have happened and are not yet answered.
        await eventually(async () => expect((await outside.ledger("/hold")).held).toBeGreaterThan(0));
        await first.run(`delete pod ${victims} --now ${PATIENCE}`);
        await outside.ledger("/release");
        await recovered();
      }
      for (const victim of ["watchbill-nats-0", "watchbill-nats-1 --now", "watchbill-nats-2"]) {
        await first.run(`delete pod ${victim} ${PATIENCE}`);
        await recovered();
      }

      const uids = async () => (await pods()).map(({ metadata }) => metadata.uid);
      const before = await uids();
      await first.upgrade({
        services: { podAnnotations: { upgraded: "yes" } },
        nats: { resources: { requests: { memory: "257Mi" } } },
      });
      expect((await uids()).filter((uid) => before.includes(uid))).toEqual([]);
      await flowing();
    });

    const { counts } = await outside.ledger("/");
    expect(Object.entries(counts).filter(([, count]) => count > 1)).toEqual([]);
    expect(
      runs.filter(({ status, actions }) => status !== "completed" || actions.length !== EFFECTS_PER_RUN),
    ).toEqual([]);
    const effects = runs.flatMap(({ id, actions }) =>
      actions.map((action, index) => ({ ...action, count: counts[`/${id}/${index}`] })),
    );
    // Only a runner that was killed may leave an effect in doubt, and then it has to say so.
    const doubtful = effects.filter(({ state }) => state === "uncertain");
    expect(doubtful.length).toBeGreaterThan(0);
    expect(doubtful.length).toBeLessThanOrEqual(CLERKS);
    expect(
      effects.filter(({ state, count }) => state !== "uncertain" && (state !== "attempted" || count !== 1)),
    ).toEqual([]);
    console.log(`${runs.length} runs, ${effects.length} effects, ${doubtful.length} uncertain`);
  });

  test("restores a backup into a new install, where a pending approval still works", async () => {
    const pending = await breakShop(first, 3);
    const approval = await pendingApproval(first, pending.id);
    await first.upgrade({ admin: { enabled: true } });
    const backup = await first.run(
      "exec deployment/watchbill-admin -- watchbill backup -",
      undefined,
      "buffer",
    );
    const { data } = JSON.parse(await first.run("get secret watchbill-credentials -o json"));
    await first.uninstall();

    await second.prepare();
    await create(second.namespace, {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "watchbill-credentials" },
      data,
    });
    await second.install({ services: { enabled: false } });
    await second.run("exec -i deployment/watchbill-admin -- watchbill restore -", backup);
    await second.upgrade({ ...waiver, services: { enabled: true } });

    expect(await second.api("approvals")).toMatchObject({ approvals: [{ id: approval.id }] });
    expect(await second.api(`runs/${incident.id}`)).toMatchObject({ status: "completed" });
    // A restore freezes effects until somebody has looked.
    await second.run("exec deployment/watchbill-gateway -- watchbill unfreeze");
    await approveRollback(second, pending);
  });
});
