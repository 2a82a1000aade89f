import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { headers } from "@nats-io/transport-node";
import { sendWork } from "@watchbill/journal";
import { addresses } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { until } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { linesOf } from "./support/folders.ts";
import { call, calls, held } from "./support/model.ts";

// Ways in which JetStream, used in the obvious manner, would break a guarantee.

const write = calls(call("write", { path: "fix", content: "x" }));

test("a run's id as Nats-Msg-Id does not hide a conflict, and the first run's result subject never hears of it", async () => {
  const system = await deploy();
  const options = { headers: headers() };
  options.headers.set("Nats-Msg-Id", "same");
  await system.publish(dispatch("solo", "same"), options);
  const first = await system.finished("same");
  await sleep(300);

  const other = dispatch("solo", "same", { context: { another: "request" } });
  expect((await system.publish(other, options)).duplicate).toBeUndefined();
  await until(() => system.heard.rejected.length > 0);

  expect(system.heard.rejected).toMatchObject([{ id: "same", error: { code: "CONFLICT" } }]);
  expect((await system.caller.request("watchbill.run", JSON.stringify(other))).json().error.code).toBe(
    "CONFLICT",
  );
  expect((await system.http("POST", "/v1/runs", other)).status).toBe(409);
  expect(system.heard.result).toEqual([first]);
});

test("an operator that was fenced sends nothing, so the new owner's lease outlives the new owner", async () => {
  const [stale, current] = [
    held(calls(call("bash", { command: "echo stale >> ledger" }))),
    held({ text: "Lost." }),
  ];
  const replies = [stale, current, () => ({ text: "Third time." })];
  const system = await deploy({
    settings: { mode: "auto" },
    script: (conversation) => replies.shift()(conversation),
  });
  const [frozen] = system.live("operator");
  await system.publish(dispatch("solo", "fenced"));
  await stale.reached;
  await sleep(200);
  frozen.child.kill("SIGSTOP");

  const successor = await system.serve("operator");
  await current.reached;
  stale.release();
  frozen.child.kill("SIGCONT");
  await until(() => frozen.stderr.includes("another operator has taken the run"));
  await sleep(200);
  successor.child.kill("SIGKILL");

  expect(await system.finished("fenced")).toMatchObject({
    status: "completed",
    text: "Third time.",
    turns: 1,
  });
  expect(linesOf(system.workspace, "ledger")).toEqual([]);
});

test("thousands of waiting timers stop neither work nor the next timer", async () => {
  const system = await deploy({ settings: { approvals: { expireSeconds: 1 } }, parts: { solo: [write] } });
  const { store, bus } = await system.as("operator");
  const dueMs = Date.now() + 3600_000;
  for (let batch = 0; batch < 25; batch++) {
    await Promise.all(
      Array.from({ length: 100 }, () => sendWork(store, "timers", { runId: "other", dueMs })),
    );
  }
  await until(
    async () => (await bus.manager.consumers.info("WATCHBILL_TIMERS", "timers")).num_ack_pending === 2500,
  );

  await system.publish(dispatch("solo", "timed"));
  expect((await system.finished("timed")).actions).toMatchObject([{ state: "denied", rule: "expired" }]);
});

test("full storage refuses new work, drops nothing, and still lets runs be approved and cancelled", async () => {
  const system = await deploy({
    settings: { storage: { maxBytes: 8 * 2 ** 20 } },
    script: ({ prompt, turn }) => (prompt === "Go." && turn === 1 ? write : { text: "Done." }),
  });
  await Promise.all(["approved", "cancelled"].map((id) => system.publish(dispatch("solo", id))));
  const [{ approvals }] = await Promise.all(["approved", "cancelled"].map(system.waiting));

  const bulky = (id) =>
    dispatch("solo", id, { messages: [{ role: "user", content: randomBytes(50_000).toString("hex") }] });
  let refusal;
  for (let at = 0; at < 200 && !refusal; at++)
    refusal = (await system.http("POST", "/v1/runs?wait=true", bulky(`fill-${at}`))).body.error;
  expect(refusal.code).toBe("STORAGE_FULL");
  expect(refusal.message).toContain("too full for a new run");

  await sleep(300);
  const kept = [];
  while (kept.length < 50 && !(await system.publish(bulky(`kept-${kept.length}`))).error)
    kept.push(`kept-${kept.length}`);
  expect(kept.length).toBeGreaterThan(0);
  expect(kept.length).toBeLessThan(50);

  await system.approve(approvals[0].id);
  await system.http("POST", "/v1/runs/cancelled/cancel");
  expect((await system.finished("approved")).actions).toMatchObject([{ state: "attempted" }]);
  expect((await system.finished("cancelled")).status).toBe("cancelled");

  const { store } = await system.as("operator");
  for (let at = 0; at < 40; at++) await store.remove(addresses.records("*", `fill-${at}`));
  for (const id of kept) expect((await system.finished(id)).status).toBe("completed");
});

test("a caller cannot aim its acknowledgement at the JetStream API", async () => {
  const system = await deploy();
  await system.publish(dispatch("solo", "kept"));
  const kept = await system.finished("kept");
  const purge = `$JS.API.STREAM.PURGE.${addresses.record("run", "kept").stream}`;

  system.caller.publish("watchbill.dispatch", JSON.stringify(dispatch("solo", "aimed")), { reply: purge });
  system.caller.publish("watchbill.run", JSON.stringify(dispatch("solo", "aimed-too")), { reply: purge });
  await expect(system.caller.request(purge)).rejects.toThrow(/Permissions Violation/);
  await system.publish(dispatch("solo", "after"));
  await system.finished("after");

  expect(await system.get("kept")).toEqual(kept);
});

test("a service cannot write another's records, and only the gate can reach the runner", async () => {
  const system = await deploy({ services: ["registry"] });
  const forbidden = {
    operator: [
      "wb.rpc.RunnerService.Execute.any",
      addresses.record("decision", "a~1-0").subject,
      "wb.definition.current",
    ],
    gateway: ["wb.rpc.GateService.Submit.any", addresses.record("receipt", "a~1-0").subject],
    "tool-runner": [addresses.record("run", "a").subject],
    registry: ["wb.work.run"],
  };
  for (const [user, subjects] of Object.entries(forbidden)) {
    const nats = await system.login(user);
    for (const subject of subjects)
      await expect(nats.request(subject)).rejects.toThrow(/Permissions Violation/);
  }
});
