import { subtle } from "node:crypto";
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import { admit, sendWork, userMessage } from "@watchbill/journal";
import { addresses, DispatchSchema, ListedSchema, OriginSchema, streams } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { until, watchbill } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { scratch, space, writeFiles } from "./support/folders.ts";
import { call, calls, invoke, plays, startModel } from "./support/model.ts";
import { startReceiver } from "./support/receiver.ts";

const keys = [Buffer.alloc(32, "old"), Buffer.alloc(24, "new")];
const [OLD, NEW] = keys.map((key) => `whsec_${key.toString("base64")}`);
const hook = (url, more) => ({ url, secretVariables: ["OLD"], ...more });
const withHooks = (webhooks, { env, settings, deliveries, ...more } = {}) =>
  deploy({
    settings: { ...settings, deliveries: { webhooks, ...deliveries } },
    env: { OLD, NEW, ...env },
    ...more,
  });
const failures = async (system) => (await system.http("GET", "/v1/deliveries")).body.deliveries;
const failure = (system, wanted) => until(async () => (await failures(system)).find(wanted));
const cleared = (system) => until(async () => (await failures(system)).length === 0);
const summary = ({ got }) => got.map(({ json }) => `${json.type} ${json.data.root?.id}`).sort();
const fix = call("bash", { command: "echo x >> ledger" });

async function isSigned({ headers, body }, key) {
  const hmac = await subtle.importKey("raw", key, { name: "HMAC", hash: "SHA-256" }, false, ["verify"]);
  const content = Buffer.from([headers["webhook-id"], headers["webhook-timestamp"], body].join("."));
  for (const [version, signature] of headers["webhook-signature"].split(" ").map((one) => one.split(",")))
    if (version === "v1" && (await subtle.verify("HMAC", hmac, Buffer.from(signature, "base64"), content)))
      return true;
  return false;
}

test("each webhook gets the events that it chose, signed, and in the API's shapes", async () => {
  const [usual, chosen, audit] = await Promise.all([startReceiver(), startReceiver(), startReceiver()]);
  const system = await withHooks(
    {
      usual: hook(usual.url, { secretVariables: ["OLD", "NEW"], headerVariables: { "X-Team": "TEAM" } }),
      chosen: hook(chosen.url, {
        events: ["run.started", "run.cancelled"],
        match: { labels: { team: "db" }, agents: ["lead"] },
      }),
      elsewhere: hook(chosen.url, { match: { spaces: ["elsewhere"] } }),
      audit: hook(audit.url, { events: ["audit"] }),
    },
    {
      env: { TEAM: "sre" },
      agents: { lead: { canInvokeAgents: ["solo"] }, solo: {}, asker: { tools: ["ask_user"] } },
      parts: {
        lead: [calls(invoke("solo"))],
        solo: [calls(fix)],
        asker: [calls(call("ask_user", { question: "Which région?" }))],
      },
    },
  );
  const heard = (type, id) =>
    until(() => usual.got.find(({ json }) => json.type === type && json.data.root.id === id)?.json.data);
  const labels = { team: "db" };

  await system.publish(dispatch("lead", "fixed"));
  await system.approve((await heard("approval.requested", "fixed")).approval.id);
  expect((await heard("run.completed", "fixed")).run).toEqual(await system.get("fixed"));

  await system.publish(dispatch("asker", "asked", { labels }));
  const { question, root } = await heard("question.asked", "asked");
  expect(root).toMatchObject({ agentID: "asker", labels, title: "Go." });
  expect(
    (await system.http("POST", `/v1/questions/${question.id}/answer`, { text: "eu" })).status,
  ).toBeLessThan(300);
  await heard("run.completed", "asked");

  await system.publish(dispatch("lead", "dropped", { labels }));
  await heard("approval.requested", "dropped");
  await system.http("POST", "/v1/runs/dropped/cancel");
  await heard("run.cancelled", "dropped");

  await system.publish(dispatch("nobody", "refused"));
  await heard("run.failed", "refused");

  await until(() => chosen.got.length >= 2);
  expect(summary(chosen)).toEqual(["run.cancelled dropped", "run.started dropped"]);
  expect(new Set(usual.got.map(({ headers }) => headers["webhook-id"])).size).toBe(7);
  for (const one of usual.got) {
    expect(await Promise.all([...keys, Buffer.alloc(32)].map((key) => isSigned(one, key)))).toEqual([
      true,
      true,
      false,
    ]);
    expect(Math.abs(one.headers["webhook-timestamp"] - one.atMs / 1000)).toBeLessThan(60);
    expect(one.headers).toMatchObject({ "x-team": "sre", "content-type": "application/json" });
  }

  await system.http("POST", "/v1/freezes", { reason: "Deploying." });
  const { records } = (await system.http("GET", "/v1/audit")).body;
  expect(records.map(({ verdict }) => verdict)).toEqual(
    expect.arrayContaining(["ask", "approved", "freeze"]),
  );
  const sent = () => audit.got.flatMap(({ json }) => json.data.records);
  await until(() => sent().length >= records.length);
  expect(sent()).toEqual(expect.arrayContaining(records));
  expect(await failures(system)).toEqual([]);
});

test("a receiver that is down gets its notices later, across a restart, and delays no other", async () => {
  const [down, silent, well] = await Promise.all([startReceiver(), startReceiver(() => {}), startReceiver()]);
  down.down();
  const system = await withHooks(
    { down: hook(down.url), silent: hook(silent.url, { timeoutSeconds: 60 }), well: hook(well.url) },
    { agents: { solo: {}, fixer: {} }, parts: { fixer: [calls(fix)] } },
  );
  const ids = Array.from({ length: 10 }, (_, at) => `run-${at}`);
  await Promise.all(ids.map((id) => system.result("solo", id)));
  await system.publish(dispatch("fixer", "settled"));
  const { about } = await failure(system, ({ kind }) => kind === "approval");
  await system.approve(about);
  await until(() => well.got.length === 12);
  expect(await failure(system, (one) => one.about === "run-0" && one.attempts > 1)).toMatchObject({
    destination: "webhook-down",
    status: "retrying",
    lastError: expect.stringContaining("ECONNREFUSED"),
    nextAttemptAt: expect.any(String),
  });

  await system.kill("gateway", "SIGTERM");
  await system.kill("nats-server");
  await down.up();
  await system.serve("gateway");
  await cleared(system);
  expect(summary(down)).toEqual([...ids, "settled"].map((id) => `run.completed ${id}`));
}, 90_000);

test("a gateway killed in mid-delivery loses nothing, and nor does having no gateway", async () => {
  const receiver = await startReceiver(() => receiver.got.length > 1 && 200);
  const system = await withHooks({ one: hook(receiver.url) });
  await system.result("solo", "cut");
  await until(() => receiver.got.length === 1);
  await system.kill("gateway");
  await system.publish(dispatch("solo", "unseen"));
  await until(() => system.heard.result.length === 2);
  await system.serve("gateway");
  await until(() => receiver.got.length === 3);
  const [first, second] = receiver.got.filter(({ json }) => json.data.run.id === "cut");
  expect([second.headers["webhook-id"], second.body]).toEqual([first.headers["webhook-id"], first.body]);
  expect(summary(receiver)).toContain("run.completed unseen");
});

test("two gateways deliver once, and a new destination is not sent the past", async () => {
  const receiver = await startReceiver();
  const system = await deploy({ env: { OLD } });
  const { bus, store } = await system.as("gateway");
  const consumers = () => bus.manager.consumers.list(streams.finished).next();
  await system.result("solo", "past");
  await until(() => store.last(addresses.finished("past"), ListedSchema));
  expect(await consumers()).toEqual([]);

  writeFiles(system.home, {
    "watchbill.yaml": JSON.stringify({ deliveries: { webhooks: { late: hook(receiver.url) } } }),
  });
  await Promise.all([system.serve("gateway"), system.serve("gateway")]);
  const ids = Array.from({ length: 20 }, (_, at) => `run-${at}`).sort();
  await Promise.all(ids.map((id) => system.result("solo", id)));
  await until(async () => receiver.got.length >= 20 && (await consumers())[0].num_ack_pending === 0);
  expect(summary(receiver)).toEqual(ids.map((id) => `run.completed ${id}`));
  expect((await consumers()).map(({ config }) => config.inactive_threshold / 1e9)).toEqual([30 * 86_400]);
});

test("failures are listed and logged without credentials, and can be retried by hand", async () => {
  const answers = {
    gone: [410],
    busy: [429, { "retry-after": "3600" }],
    moved: [307, { location: "/elsewhere" }],
  };
  let mended = false;
  const receiver = await startReceiver(({ json, url, headers }, response) => {
    if (mended) return 200;
    response.writeHead(...answers[json.data.run.id]).end(JSON.stringify({ url, headers }));
  });
  const system = await withHooks(
    { hidden: hook(undefined, { urlVariable: "URL", headerVariables: { authorization: "AUTH" } }) },
    { env: { URL: `${receiver.url}/hush-path?key=hush-query`, AUTH: "Bearer hush-header" } },
  );
  await Promise.all(Object.keys(answers).map((id) => system.result("solo", id)));
  const moved = await failure(system, ({ about, attempts }) => about === "moved" && attempts > 1);
  const [gone, busy] = await Promise.all(
    ["gone", "busy"].map((id) => failure(system, ({ about }) => about === id)),
  );
  expect(moved.lastError).toContain("Redirects are not followed");
  expect(gone).toMatchObject({ status: "abandoned", attempts: 1, lastError: expect.stringContaining("410") });
  expect([busy.attempts, Date.parse(busy.nextAttemptAt) - Date.parse(busy.lastAttemptAt)]).toEqual([
    1, 3_600_000,
  ]);
  expect(system.logs("gateway")).toContainEqual(
    expect.objectContaining({ deliveryId: gone.id, runId: "gone" }),
  );
  const shown = JSON.stringify([await failures(system), system.logs("gateway")]);
  for (const secret of ["hush", OLD.slice(6)]) expect(shown).not.toContain(secret);

  const retry = (id) => system.http("POST", `/v1/deliveries/${id}/retry`);
  await retry(gone.id);
  await failure(
    system,
    ({ id, status, attempts }) => id === gone.id && status === "abandoned" && attempts === 2,
  );
  mended = true;
  await Promise.all([gone, busy].map(({ id }) => retry(id)));
  await cleared(system);
  expect(receiver.got.filter(({ headers }) => headers["webhook-id"] === gone.noticeId)).toHaveLength(3);
  expect(new Set(receiver.got.map(({ url }) => url))).toEqual(new Set(["/hush-path?key=hush-query"]));
  for (const id of [gone.id, "*", "%3E"]) expect((await retry(id)).status).toBe(404);
});

test("a notice is abandoned when its time is up, and every record goes with retention", async () => {
  const receiver = await startReceiver(() => {});
  const system = await withHooks(
    { slow: hook(receiver.url, { timeoutSeconds: 0.2 }) },
    { deliveries: { retryHours: 0.5 / 3600 }, settings: { storage: { retentionDays: 4 / 86_400 } } },
  );
  const { store } = await system.as("gateway");
  const other = addresses.delivery("slack.thread");
  await store.push(other, ListedSchema, create(ListedSchema, { runId: "late" }));
  await system.result("solo", "late");
  expect((await failure(system, ({ status }) => status === "abandoned")).lastError).toContain(
    "did not answer in 0.2 s",
  );
  await cleared(system);
  expect(await store.last(other, ListedSchema)).toBeUndefined();
});

test("findings become one PagerDuty note, even if the answer to it is lost", async () => {
  const notes = [{ id: "PNOTE0", content: "Looking." }];
  const pagerduty = await startReceiver(({ method, url, headers, json }, response) => {
    if (headers.authorization !== "Token token=hush") return 401;
    if (url !== "/incidents/Q1ABC/notes") return 404;
    if (method === "GET") return void response.end(JSON.stringify({ notes }));
    if (headers.from !== "bot@example.com" || !json.note?.content) return 400;
    notes.push({ id: `PNOTE${notes.length}`, content: json.note.content });
    response.destroy();
  });
  const system = await withHooks(
    {},
    {
      deliveries: { pagerduty: { tokenVariable: "PD", from: "bot@example.com", baseUrl: pagerduty.url } },
      env: { PD: "hush" },
      parts: { solo: [{ text: `The disk is full. ${"x ".repeat(15_000)}Grow it.` }] },
    },
  );
  const gateway = await system.as("gateway");
  const origins = {
    paged: ["pagerduty", "Q1ABC"],
    other: ["grafana", "Q1ABC"],
    odd: ["pagerduty", "../users"],
  };
  for (const [id, [source, externalId]] of Object.entries(origins)) {
    const request = create(DispatchSchema, {
      id,
      agentId: "solo",
      messages: [userMessage("Go.")],
    });
    const origin = create(OriginSchema, { source, externalId });
    const start = await admit(gateway, request, { requester: "alerts", origin, atMs: Date.now() });
    await sendWork(gateway.store, "intake", { runId: id, start });
  }
  await failure(system, ({ about, status }) => about === "odd" && status === "abandoned");
  await until(async () => pagerduty.got.length >= 3 && (await failures(system)).length === 1);
  expect(pagerduty.got.map(({ method }) => method)).toEqual(["GET", "POST", "GET"]);
  expect(pagerduty.got[1].headers.accept).toBe("application/vnd.pagerduty+json;version=2");
  expect(notes[1].content).toMatch(
    /^Watchbill: solo completed\.\n\nThe disk is full\..*Grow it\..*runs show paged/s,
  );
  expect(notes[1].content.length).toBeLessThan(17_000);
});

test("short-lived commands eat no notice, and a missing secret stops the gateway", async () => {
  let mended = false;
  const taken = [];
  const receiver = await startReceiver(({ json }) => mended && taken.push(json.data.run.id) && 200);
  const cwd = scratch({
    "watchbill.yaml": JSON.stringify({ deliveries: { webhooks: { one: hook(receiver.url) } } }),
  });
  writeFiles(join(cwd, "spaces"), space({ agents: { solo: {} } }));
  const model = await startModel(plays({}));
  const cli = (...args) => watchbill(args, { cwd, env: { OLD } });
  const { json } = await cli(
    "run",
    "solo",
    "Why?",
    "--json",
    "--model",
    "ollama/scripted",
    "--base-url",
    model.url,
  );
  expect((await cli("runs")).code).toBe(0);

  const refused = await watchbill(["runs"], { cwd });
  expect([refused.code > 0, refused.stderr]).toEqual([true, expect.stringContaining("Set OLD to whsec_")]);

  mended = true;
  await until(async () => (await cli("runs")) && taken.length > 0);
  expect(taken).toEqual([json.id]);
});
