import { generateKeyPairSync } from "node:crypto";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { connectBus } from "@watchbill/platform";
import { SERVICES, streams } from "@watchbill/protocol";
import { expect, onTestFinished, test } from "vitest";
import { start, until, watchbill } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { linesOf, scratch, space, writeFiles } from "./support/folders.ts";
import { call, calls, invoke, plays, startModel } from "./support/model.ts";
import { startReceiver } from "./support/receiver.ts";

const fix = (word) => calls(call("bash", { command: `echo ${word} >> ledger` }));
const keysOf = (system) => ({ WATCHBILL_KEYS: system.data.file("keys") });
const adminEnv = (system, env) => ({ NATS_URL: system.nats.url("admin"), ...env });
const admin = (system, args, env) => watchbill(args, { cwd: system.home, env: adminEnv(system, env) });
const send = (system, ...given) => system.http("POST", "/v1/runs", dispatch(...given));
const unfreeze = (system) => system.http("POST", "/v1/freezes", { frozen: false });
const pending = async (system) => (await system.http("GET", "/v1/approvals")).body.approvals;
const stopAll = (system) => Promise.all(SERVICES.map((name) => system.kill(name)));

async function backUp(system) {
  const file = join(system.home, "backup");
  expect(await admin(system, ["backup", file])).toMatchObject({ code: 0 });
  return file;
}

test("a restore into a running install keeps approvals and cursors, and repeats no effect or notice", async () => {
  const receiver = await startReceiver();
  const settings = { deliveries: { webhooks: { hook: { url: receiver.url, secretVariables: ["SECRET"] } } } };
  const SECRET = `whsec_${Buffer.alloc(32).toString("base64")}`;
  const agents = { solo: {}, waits: {}, granted: {} };
  const parts = { waits: [fix("waits")], granted: [fix("granted")] };
  const old = await deploy({ agents, parts, settings, env: { SECRET } });
  for (let n = 0; n < 12; n++) await old.result("solo", `gone-${n}`);
  await send(old, "waits", "waits");
  await old.waiting("waits");
  for (let n = 12; n < 24; n++) await old.result("solo", `gone-${n}`);
  expect((await admin(old, ["storage", "prune", "--older-than", "0"])).stdout).toContain("24");
  await old.result("solo", "done", { context: { large: "x".repeat(600_000) } });
  await send(old, "granted", "granted");
  await old.waiting("granted");
  await until(() => receiver.got.filter(({ json }) => json.type === "approval.requested").length === 2);
  await old.kill("operator");
  await old.approve("granted~1-0");
  await send(old, "solo", "queued");
  const events = (await old.http("GET", "/v1/runs/done/events")).text;
  const file = await backUp(old);
  await old.serve("operator");
  await Promise.all([old.finished("granted"), old.finished("queued")]);
  await stopAll(old);
  receiver.got.length = 0;

  const fresh = await deploy({ agents, parts, settings, env: { SECRET, ...keysOf(old) } });
  const restoring = start(["restore", "-"], { cwd: fresh.home, env: adminEnv(fresh, keysOf(old)) });
  restoring.child.stdin.end(readFileSync(file));
  expect(await restoring.exited, restoring.stderr).toBe(0);
  expect(restoring.stdout).toMatch(
    /uncertain.*\n {2}granted~1-0 {2}bash\n.*\n {2}waits~1-0 {2}bash\n.*frozen/,
  );
  expect((await fresh.http("GET", "/v1/runs/done/events")).text).toBe(events);
  expect((await fresh.finished("granted")).actions).toMatchObject([{ state: "uncertain" }]);
  expect((await fresh.finished("queued")).status).toBe("completed");
  expect(await pending(fresh)).toMatchObject([
    { id: "waits~1-0", reason: expect.stringMatching("Restored") },
  ]);
  expect((await unfreeze(fresh)).status).toBe(200);
  await fresh.approve("waits~1-0");
  expect((await fresh.finished("waits")).actions).toMatchObject([{ state: "attempted" }]);
  expect(linesOf(old.workspace, "ledger")).toEqual(["granted", "waits"]);
  await until(() => receiver.got.some(({ json }) => json.data.root?.id === "waits"));
  expect(receiver.got.filter(({ json }) => json.data.root?.id === "done")).toEqual([]);
  expect((await fresh.http("GET", "/v1/runs")).body.runs).toHaveLength(4);
  expect((await admin(fresh, ["restore", file], keysOf(old))).stderr).toContain("already has runs");
});

test("every run of a backup that was taken under load ends, even if its queues are lost", async () => {
  const agents = { lead: { canInvokeAgents: ["solo"] }, solo: {}, waits: {} };
  const parts = { lead: [calls(invoke("solo"), invoke("solo")), calls(invoke("solo"))], waits: [fix("x")] };
  const old = await deploy({ agents, parts, settings: { approvals: { expireSeconds: 8 } } });
  await send(old, "waits", "expires");
  await old.waiting("expires");
  const acknowledged = ["expires"];
  let loading = true;
  const load = [0, 1, 2].map(async (lane) => {
    for (let n = 0; loading; n++) {
      await send(old, "lead", `r-${lane}-${n}`);
      acknowledged.push(`r-${lane}-${n}`);
      await old.finished(`r-${lane}-${n}`);
    }
  });
  await until(() => acknowledged.length > 6);
  const before = [...acknowledged];
  const file = await backUp(old);
  loading = false;
  await Promise.all(load);
  await stopAll(old);

  // As if all that the journals count on had been queued just after the queues were read.
  const [header = "", ...lines] = gunzipSync(readFileSync(file)).toString().split("\n");
  const { settled, ...rest } = JSON.parse(header);
  const early = { ...rest, settled: Object.fromEntries(Object.keys(settled).map((name) => [name, 0])) };
  const kept = lines.filter((line) => !/^{"kind":"message","stream":"WATCHBILL_(WORK|TIMERS)"/.test(line));
  writeFileSync(`${file}-late`, gzipSync([JSON.stringify(early), ...kept].join("\n")));

  for (const one of [file, `${file}-late`]) {
    const fresh = await deploy({ services: [], env: keysOf(old), spaces: old.spaces, parts });
    expect(await admin(fresh, ["restore", one], keysOf(old))).toMatchObject({ code: 0 });
    await Promise.all(SERVICES.map((name) => fresh.serve(name)));
    const listed = (await fresh.http("GET", "/v1/runs?limit=1000")).body.runs.map(({ id }) => id);
    for (const id of new Set([...before, ...listed])) {
      const { status, children } = await fresh.finished(id);
      expect([status, children.length]).toEqual(["completed", id === "expires" ? 0 : 3]);
    }
    await stopAll(fresh);
  }
}, 120_000);

test("a restore refuses what it cannot use, and leaves the store as it was", async () => {
  const old = await deploy();
  await old.result("solo", "done");
  const file = await backUp(old);
  await stopAll(old);
  const whole = readFileSync(file);
  const text = gunzipSync(whole).toString();
  const fresh = await deploy({ services: ["gateway", "registry"] });
  const table = [
    [whole.subarray(0, -4), keysOf(old), "cut short"],
    [whole.map((byte, at) => (at === whole.length >> 1 ? ~byte : byte)), keysOf(old), "damaged"],
    [gzipSync(text.replace('{"kind":"end"}\n', "")), keysOf(old), "no end"],
    ["hello", keysOf(old), "not a backup"],
    [gzipSync(text.replace('"format":1', '"format":2')), keysOf(old), "has format 2"],
    [whole, keysOf(fresh), "another registry key"],
    [whole, keysOf(old), "another registry key"],
    [whole, {}, "watchbill freeze"],
  ];
  for (const [bytes, env, said] of table) {
    writeFileSync(file, bytes);
    const { code, stderr } = await admin(fresh, ["restore", file], env);
    expect([code > 0, stderr]).toEqual([true, expect.stringContaining(said)]);
  }
  expect((await fresh.http("GET", "/v1/runs")).body.runs).toEqual([]);
  expect((await fresh.http("GET", "/v1/freezes")).body.freezes).toEqual([]);
}, 120_000);

test("the backup of a data folder holds its keys, is for its owner only, and lets no proposal run twice", async () => {
  const model = await startModel(plays({ solo: [fix("x")] }));
  const cwd = scratch();
  writeFiles(join(cwd, "spaces"), space({ agents: { solo: {} } }));
  const command = (data, ...args) => watchbill([...args, "--data", data], { cwd });
  const task = ["run", "solo", "Go.", "--model", "ollama/scripted", "--base-url", model.url];
  expect((await command("old", "backup", "saved")).stderr).toContain("Nothing is stored");
  await command("old", ...task, "--id", "first", "--mode", "propose");
  expect(await command("old", "backup", "saved")).toMatchObject({ code: 0 });
  expect(statSync(join(cwd, "saved")).mode & 0o777).toBe(0o600);
  expect(await command("new", "restore", "saved")).toMatchObject({ code: 0 });
  expect((await command("new", "runs", "show", "first", "--json")).json.status).toBe("completed");
  expect(await command("new", "unfreeze")).toMatchObject({ code: 0 });
  expect((await command("new", "apply", "first~1-0", "--yes")).stderr).toContain("watchbill up");
  expect(await command("new", ...task, "--follow-up", "first")).toMatchObject({ code: 0 });
  expect((await command("new", "apply", "first~1-0", "--yes")).stderr).toContain("may have been applied");
  const up = start(["up", "--data", "new", "--port", "0", "--json"], { cwd });
  await until(() => up.stdout);
  const { ok, checks } = (await command("new", "doctor", "--json")).json;
  expect([ok, checks.map(({ name }) => name)]).toEqual([
    true,
    expect.arrayContaining(["operator", "sandbox"]),
  ]);
}, 120_000);

test("a newer format stops every service and command, and changed limits are reported and applied", async () => {
  const system = await deploy({ services: ["hook-gate"] });
  const { nats, manager } = await connectBus(system.nats.url("admin"), "admin");
  onTestFinished(() => nats.close());
  await manager.streams.update(streams.intake, { max_bytes: 2 ** 20 });
  await system.restart("hook-gate");
  expect(system.logs("hook-gate").find(({ drift }) => drift).drift).toMatchObject([
    { stream: streams.intake },
  ]);
  expect((await admin(system, ["storage"])).stdout).toContain("limit from 1 MiB to");
  expect(await admin(system, ["storage", "apply"])).toMatchObject({ code: 0 });
  expect((await admin(system, ["storage", "--json"])).json.drift).toEqual([]);

  await manager.streams.update(streams.work, { metadata: { "watchbill.format": "2" } });
  await manager.streams.delete(streams.rates);
  await Promise.all(SERVICES.map((name) => expect(system.serve(name)).rejects.toThrow("has format 2")));
  for (const args of [
    ["backup", "file"],
    ["storage", "prune", "--older-than", "0"],
  ])
    expect((await admin(system, args)).stderr).toContain("has format 2");
  expect(await manager.streams.names().next()).not.toContain(streams.rates);
}, 120_000);

test("doctor checks a deployment, and has a remedy for each failure", async () => {
  const system = await deploy();
  const env = { WATCHBILL_URL: system.live("gateway")[0].url, WATCHBILL_TOKEN: system.data.secret("token") };
  const failures = async (more) => {
    const { checks } = (await admin(system, ["doctor", "--json"], { ...env, ...more })).json;
    return checks.filter(({ ok }) => !ok).map(({ name, remedy }) => remedy && name);
  };
  expect(await failures()).toEqual([]);
  await system.kill("tool-runner");
  expect(await failures({ WATCHBILL_TOKEN: "wrong" })).toEqual(["token", "tool-runner"]);
  writeFiles(system.spaces, { "ops/agent/bad.md": "---\nid: [\n---\n" });
  await until(async () => (await system.http("GET", "/v1/problems")).text.includes("bad.md"));
  expect(await failures({ NATS_URL: system.nats.url("admin").replace(/:\w+@/, ":wrong@") })).toEqual([
    "spaces",
    "nats",
  ]);
}, 120_000);

test("each service can be stopped under load, with no run lost and no effect repeated or uncertain", async () => {
  const effect = ({ results }) =>
    calls(call("bash", { command: `sleep 0.1; echo ${results.length} >> ledger` }));
  const system = await deploy({
    agents: { lead: { canInvokeAgents: ["solo"] }, solo: {} },
    parts: { lead: [calls(invoke("solo"))], solo: [effect, effect] },
    // A run that had to wait for its lease to end would time out.
    settings: { mode: "auto", operator: { leaseSeconds: 60 } },
  });
  const first = SERVICES.map((name) => system.live(name)[0]);
  const second = await Promise.all(SERVICES.map((name) => system.serve(name)));
  const [leaving, staying] = [first, second].map((all) => all[SERVICES.indexOf("gateway")]);
  const runs = [];
  let loading = true;
  const load = [0, 1, 2, 3].map(async (lane) => {
    for (let n = 0; loading; n++) {
      const ask = (gateway) =>
        system.http("POST", "/v1/runs?wait=true", dispatch("lead", `r-${lane}-${n}`), { gateway });
      const answer = await ask(leaving).catch(() => undefined);
      runs.push((answer?.status === 200 ? answer : await ask(staying)).body);
    }
  });
  for (const { child, exited } of first) {
    const before = runs.length;
    await until(() => runs.length >= before + 3);
    child.kill("SIGTERM");
    expect(await exited).toBe(0);
  }
  loading = false;
  await Promise.all(load);
  for (const { status, actions } of runs)
    expect([status, ...actions.map(({ state }) => state)]).toEqual(["completed", "attempted", "attempted"]);
  expect(linesOf(system.workspace, "ledger")).toHaveLength(2 * runs.length);
}, 120_000);

test("a pending approval outlives a rotation of every key, while the old public keys are kept", async () => {
  const system = await deploy({ parts: { solo: [fix("x")] } });
  await system.http("POST", "/v1/freezes", { frozen: true });
  await unfreeze(system);
  await send(system, "solo", "waits");
  await system.waiting("waits");
  const folder = system.data.file("keys");
  const current = { "permit.secret": "another-secret-of-the-gate-and-the-runner" };
  const earlier = {};
  for (const signer of ["registry", "hook-gate", "gateway"]) {
    const { privateKey, publicKey } = generateKeyPairSync("ed25519");
    const pub = `${signer}.pub`;
    current[`${signer}.key`] = privateKey.export({ type: "pkcs8", format: "pem" });
    current[pub] = publicKey.export({ type: "spki", format: "pem" });
    earlier[pub] = current[pub] + readFileSync(join(folder, pub), "utf8");
  }
  writeFiles(folder, { ...current, ...earlier });
  await system.restart(...SERVICES);
  await system.approve("waits~1-0");
  expect((await system.finished("waits")).actions).toMatchObject([{ state: "attempted" }]);

  // The last record of freezes must be signed again before the old key goes. The registry sees to its own.
  await system.http("POST", "/v1/freezes", { frozen: true });
  await unfreeze(system);
  writeFiles(folder, current);
  await system.restart(...SERVICES);
  await until(async () => (await system.http("GET", "/v1/agents")).status === 200);
  await send(system, "solo", "after");
  await system.waiting("after");
  await system.approve("after~1-0");
  expect((await system.finished("after")).actions).toMatchObject([{ state: "attempted" }]);
}, 120_000);
