import { createHash, createHmac, sign } from "node:crypto";
import { GatewayService, ROLES } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { identitySettings } from "../packages/platform/src/gateway-settings/identity.ts";
import { until } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { scratch } from "./support/folders.ts";
import { call, calls, invoke } from "./support/model.ts";
import { AUDIENCE, startProvider } from "./support/oidc.ts";

const tokenOf = (name) => `token-of-${name}-0123456789`;
const holder = (name, roles, groups) => ({
  ...{ name, roles, groups },
  sha256: createHash("sha256").update(tokenOf(name)).digest("hex"),
});
const tokens = [
  holder("none", []),
  ...ROLES.flatMap((role) => [
    holder(`${role}-all`, [role]),
    ...["ops", "db"].map((space) => holder(`${role}-${space}`, [{ role, spaces: [space] }])),
  ]),
  holder("mixed", ["viewer", { role: "admin", spaces: ["db"] }]),
];

const agent = (id, fields = {}, body = "Do the task.") =>
  `---\n${JSON.stringify({ id, name: id, ...fields }, null, 2)}\n---\n${body}\n`;
const fix = calls(call("bash", { command: "echo x >> ledger" }));

async function twoSpaces(settings = {}) {
  const spaces = scratch({
    "ops/agent/solo.md": agent("solo", {}, "For <{{context.user.id}}|{{context.user.email}}>."),
    "ops/agent/fixer.md": agent("fixer"),
    "ops/agent/asker.md": agent("asker", { tools: ["ask_user"] }),
    "ops/agent/lead.md": agent("lead", { canInvokeAgents: ["db/postgres"] }),
    "ops/agent/twin.md": agent("twin"),
    "ops/agent/broken.md": "---\nid: [\n---\n",
    "db/agent/twin.md": agent("twin"),
    "db/agent/postgres.md": agent("postgres"),
  });
  const parts = {
    ...{ fixer: [fix], postgres: [fix], lead: [calls(invoke("postgres"))] },
    asker: [calls(call("ask_user", { question: "Which?" }))],
  };
  const system = await deploy({ spaces, parts, settings: { tokens, ...settings } });
  const bearing = (token, route, body) => {
    const [method, path] = route.split(" ");
    return system.http(method, `/v1/${path}`, body, { headers: { authorization: `Bearer ${token}` } });
  };
  async function begin(agentID, id) {
    await system.http("POST", "/v1/runs", dispatch(agentID, id));
    return system.waiting(id);
  }
  return { ...system, bearing, begin, by: (name, ...request) => bearing(tokenOf(name), ...request) };
}

test("only a dispatcher's malformed dispatch is kept, and a cursor must be the stream's own", async () => {
  const system = await twoSpaces();
  expect((await system.by("viewer-all", "POST runs", "{")).status).toBe(403);
  expect((await system.http("GET", "/v1/rejections")).body.rejections).toEqual([]);
  const headers = { "content-type": "json" };
  expect((await system.http("POST", "/v1/runs?wait=true", dispatch("solo", "a"), { headers })).status).toBe(
    200,
  );
  expect((await system.http("GET", "/v1/runs/a/events?after=99999.0")).status).toBe(400);
});

test("every method, against every role in every scope", async () => {
  const system = await twoSpaces();
  await system.result("solo", "done");
  await system.result("fixer", "plan", { mode: "propose" });
  await system.begin("fixer", "fix");
  await system.begin("asker", "ask");
  await system.http("POST", "/v1/runs", dispatch("nobody", "lost"));
  await system.http("POST", "/v1/freezes", { scope: "ops/twin" });
  const [{ digest }] = (await system.http("GET", "/v1/versions")).body.versions;
  const solo = (await system.http("GET", "/v1/agents")).body.agents.find(({ id }) => id === "solo").digest;

  // Each target is in ops. `elsewhere` is what the role gets if it is held only in db: a status, or a list without that text.
  const table = {
    listAgents: { role: "viewer", route: "GET agents", elsewhere: "solo" },
    listProblems: { role: "viewer", route: "GET problems", elsewhere: "broken.md" },
    listVersions: { role: "viewer", route: "GET versions", elsewhere: "ops/" },
    compareVersions: { role: "viewer", route: `GET versions/${solo}/diff/${solo}`, elsewhere: 404 },
    listRuns: { role: "viewer", route: "GET runs", elsewhere: "solo" },
    getCall: { role: "viewer", route: "GET calls/plan~1-0", elsewhere: 404 },
    getRun: { role: "viewer", route: "GET runs/done", elsewhere: 404 },
    watchRun: { role: "viewer", route: "GET runs/done/events", elsewhere: 404 },
    listApprovals: { role: "viewer", route: "GET approvals", elsewhere: "fix~1-0" },
    listFreezes: { role: "viewer", route: "GET freezes", elsewhere: "ops/twin" },
    listIncidents: { role: "viewer", route: "GET incidents", elsewhere: 200 },
    listRejections: { role: "viewer", route: "GET rejections", elsewhere: "lost", needsAll: true },
    listAudit: { role: "admin", route: "GET audit", elsewhere: "ops/" },
    exportRun: { role: "admin", route: "GET runs/done/export", elsewhere: 404 },
    createRun: {
      role: "dispatcher",
      route: "POST runs",
      body: dispatch("ops/solo"),
      ok: [202],
      elsewhere: 404,
    },
    steerRun: {
      role: "dispatcher",
      route: "POST runs/done/steer",
      body: { text: "x" },
      ok: [409],
      elsewhere: 404,
    },
    answerQuestion: {
      ...{ role: "dispatcher", route: "POST questions/ask~1-0/answer", body: { text: "x" } },
      ...{ ok: [202, 409], elsewhere: 404 },
    },
    cancelRun: { role: "dispatcher", route: "POST runs/done/cancel", ok: [202], elsewhere: 404 },
    decideApproval: { role: "approver", route: "POST approvals/fix~1-0/deny", elsewhere: 404 },
    applyAction: { role: "approver", route: "POST actions/plan~1-0/apply", ok: [202], elsewhere: 404 },
    setFreeze: { role: "admin", route: "POST freezes", body: { scope: "ops" }, elsewhere: 404 },
    listDeliveries: { role: "admin", route: "GET deliveries", elsewhere: 403, needsAll: true },
    retryDelivery: {
      role: "admin",
      route: "POST deliveries/none/retry",
      ok: [404],
      elsewhere: 403,
      needsAll: true,
    },
  };
  expect(Object.keys(table).sort()).toEqual(Object.keys(GatewayService.method).sort());

  for (const [method, { role, route, body, ok = [200], elsewhere, needsAll }] of Object.entries(table)) {
    expect((await system.bearing("", route, body)).status, method).toBe(401);
    expect((await system.by("none", route, body)).body.error.message, method).toContain("has no role");
    for (const held of ROLES) {
      for (const scope of ["db", "ops", "all"]) {
        const { status, text } = await system.by(`${held}-${scope}`, route, body);
        const about = `${method} by ${held}-${scope}: ${text.slice(0, 200)}`;
        const reaches = scope === "all" || (scope === "ops" && !needsAll);
        if (role !== "viewer" && held !== role && held !== "admin") expect(status, about).toBe(403);
        else if (typeof elsewhere === "string")
          expect([status, text.includes(elsewhere)], about).toEqual([200, reaches]);
        else expect(reaches ? ok : [elsewhere], about).toContain(status);
      }
    }
  }
  const { changes = [] } = (await system.by("viewer-db", `GET versions/${digest}/diff/${digest}`)).body;
  expect(changes).toEqual([]);
  expect((await system.by("viewer-db", "GET versions")).body.versions).toMatchObject([{ agents: 2 }]);
});

test("a dispatch, a freeze and the audit reach nothing outside the caller's spaces", async () => {
  const system = await twoSpaces();
  await system.result("solo", "done");
  const send = (name, ...given) => system.by(name, "POST runs?wait=true", dispatch(...given));
  const followUp = { followUp: "done" };

  expect((await send("dispatcher-db", "solo", "done")).body).toMatchObject({ error: { code: "CONFLICT" } });
  expect((await send("dispatcher-ops", "solo", "done")).body.status).toBe("completed");
  expect((await send("dispatcher-db", "solo", "next", followUp)).status).toBe(404);
  expect((await send("mixed", "solo", "next", followUp)).status).toBe(403);
  expect((await send("dispatcher-ops", "solo", "next", followUp)).body.status).toBe("completed");
  expect((await send("dispatcher-db", "nobody")).body.error.message).toMatch(/are: (db\/\w+[,.] ?)+$/);
  expect((await send("dispatcher-db", "twin")).body.space).toBe("db");
  expect((await send("mixed", "solo")).body.error.message).toContain("dispatcher in the space ops");

  const [hidden, absent] = await Promise.all(
    ["done", "gone"].map((id) => system.by("admin-db", `GET runs/${id}`)),
  );
  expect(hidden.text.replace("done", "gone")).toBe(absent.text);
  expect((await system.by("admin-db", "GET audit?runId=done")).status).toBe(404);
  expect((await system.by("mixed", "GET audit?runId=done")).status).toBe(403);

  await system.http("POST", "/v1/freezes", {});
  await system.http("POST", "/v1/freezes", { scope: "ops" });
  for (const scope of ["", "ops"])
    expect((await system.by("mixed", "POST freezes", { scope, frozen: false })).status).toBe(403);
  const { freezes } = (await system.by("admin-db", "POST freezes", { scope: "twin" })).body;
  expect(freezes.map(({ scope }) => scope)).toEqual(["", "db/twin"]);
});

test("a child from another space is seen by its root's people, and approved by its own", async () => {
  const system = await twoSpaces();
  const [{ id, runId }] = (await system.begin("lead", "tree")).approvals;
  for (const name of ["viewer-ops", "viewer-db"])
    expect((await system.by(name, "GET approvals")).body.approvals).toMatchObject([{ id }]);
  expect((await system.by("viewer-ops", `GET runs/${runId}`)).status).toBe(200);
  expect((await system.by("viewer-db", `GET runs/${runId}`)).status).toBe(404);
  expect((await system.by("admin-ops", `POST approvals/${id}/approve`)).status).toBe(403);
  const { body } = await system.by("approver-db", `POST approvals/${id}/approve`, { by: "admin" });
  expect(body).toMatchObject({ status: "approved", approvedBy: ["approver-db"] });
});

const ada = { email: "ada@example.com", email_verified: true, groups: ["sre"] };
const groups = { sre: ["dispatcher", { role: "approver", spaces: ["ops"] }] };

async function signingIn(settings = {}) {
  const provider = await startProvider();
  const oidc = { issuer: provider.issuer, audience: AUDIENCE };
  return { provider, system: await twoSpaces({ oidc, groups, ...settings }) };
}

test("the requester and the approvers are whoever the credentials say", async () => {
  const { provider, system } = await signingIn({
    approvals: { approvers: { groups: ["sre"], count: 2 } },
    tokens: [holder("on-call", [], ["sre"])],
  });
  const token = await provider.token(ada);
  const context = { user: { id: "admin", email: "root@example.com" } };
  const run = await system.bearing(token, "POST runs?wait=true", dispatch("solo", "mine", { context }));
  expect(run.body.requester).toBe(ada.email);
  expect(system.model.requests[0].system).toContain("For <ada@example.com|ada@example.com>.");
  await system.by("on-call", "POST runs?wait=true", dispatch("solo", "theirs", { context }));
  expect(system.model.requests[1].system).toContain("For <on-call|>.");

  await system.bearing(token, "POST runs", dispatch("fixer", "fix"));
  await system.waiting("fix");
  const approve = async (claims) =>
    system.bearing(await provider.token(claims), "POST approvals/fix~1-0/approve");
  expect((await approve({ ...ada, email: "ADA@example.com" })).status).toBe(403);
  expect((await approve({ ...ada, email: "bob@example.com" })).body.status).toBe("pending");
  const { body } = await system.by("on-call", "POST approvals/fix~1-0/approve");
  expect(body).toMatchObject({ status: "approved", approvedBy: ["bob@example.com", "on-call"] });

  await system.begin("asker", "ask");
  await system.bearing(token, "POST runs/ask/cancel");
  expect((await system.finished("ask")).error.message).toBe("Cancelled by ada@example.com.");
  await system.begin("asker", "steered");
  await system.bearing(token, "POST runs/steered/steer", { text: "Stop." });
  await until(() => system.logs("gateway").some(({ runId, by }) => runId === "steered" && by === ada.email));
});

test("only the provider's own, current tokens for this audience are taken", async () => {
  const { provider, system } = await signingIn();
  const claims = JSON.parse(Buffer.from((await provider.token(ada)).split(".")[1], "base64url"));
  const signers = {
    ES256: (text, key) => sign("sha256", text, { key, format: "jwk", dsaEncoding: "ieee-p1363" }),
    HS256: (text, key) => createHmac("sha256", key.x).update(text).digest(),
    none: () => Buffer.alloc(0),
  };
  function signed(more, alg = "ES256", key = provider.key) {
    const parts = [
      { alg, kid: provider.key.kid },
      { ...claims, ...more },
    ];
    const text = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
    return `${text}.${signers[alg](Buffer.from(text), key).toString("base64url")}`;
  }
  const table = [
    [signed({}), 200, "agents"],
    [await provider.token(ada, "https://other.example"), 401, "aud"],
    [signed({ iss: "https://other.example" }), 401, "iss"],
    [signed({ exp: claims.iat - 60 }), 401, "expired"],
    [signed({ exp: undefined }), 401, "exp"],
    [signed({ nbf: claims.exp }), 401, "nbf"],
    [signed({}, "ES256", (await startProvider()).key), 401, "signature"],
    [signed({}, "HS256"), 401, "alg"],
    [signed({}, "none"), 401, "alg"],
    ["a.b.c", 401, "refused"],
    [await provider.token({ ...ada, email_verified: false }), 401, "no verified email"],
    [await provider.token({ ...ada, email: "admin" }), 401, "the gateway's own"],
    [
      await provider.token({ ...ada, groups: ["sales"] }),
      403,
      "ada@example.com is signed in but has no role",
    ],
  ];
  for (const [token, status, text] of table)
    expect(await system.bearing(token, "GET agents")).toMatchObject({
      status,
      text: expect.stringContaining(text),
    });
});

test("an outage of the provider stops only what needs it, and its new keys are picked up", async () => {
  const { provider, system } = await signingIn();
  const statusOf = async (token) => (await system.bearing(token, "GET agents")).status;
  const first = await provider.token(ada);
  provider.isDown = true;
  await system.restart("gateway");
  expect(await Promise.all([first, tokenOf("viewer-all"), "wrong"].map(statusOf))).toEqual([503, 200, 401]);
  provider.isDown = false;
  expect(await statusOf(first)).toBe(200);

  provider.rotate();
  const second = await provider.token(ada);
  provider.isDown = true;
  await until(async () => (await statusOf(second)) === 503);
  expect(await statusOf(first)).toBe(200);
  provider.isDown = false;
  expect([await statusOf(second), await statusOf(first)]).toEqual([200, 401]);
});

test.each([
  ["https://login.example.com/realm", true],
  ["http://localhost:8080", true],
  ["http://[::1]:8080/realm", true],
  ["http://login.example.com", false],
  ["http://127.0.0.1.example.com", false],
  ["http://localhost:80@example.com", false],
])("the issuer %s is allowed: %s", (issuer, allowed) => {
  expect(identitySettings.oidc.safeParse({ issuer, audience: "a" }).success).toBe(allowed);
});

test("a caller who asks too often or holds too much open is refused, and nobody else is", async () => {
  const system = await twoSpaces({ callers: { requestsPerSecond: 60, waits: 1 } });
  await system.begin("asker", "ask");
  const gone = new AbortController();
  const stream = await fetch(`${system.live("gateway")[0].url}/v1/runs/ask/events`, {
    headers: { authorization: `Bearer ${tokenOf("dispatcher-all")}` },
    signal: gone.signal,
  });
  const wait = (name) => system.by(name, "POST runs?wait=true", dispatch("solo"));
  expect([stream.status, (await wait("dispatcher-all")).status]).toEqual([200, 429]);
  expect((await wait("dispatcher-ops")).status).toBe(200);
  gone.abort();
  await until(async () => (await wait("dispatcher-all")).status === 200);

  const burst = () => Promise.all(Array.from({ length: 150 }, () => system.by("viewer-all", "GET agents")));
  const refusal = await until(async () => (await burst()).find(({ status }) => status === 429));
  expect(refusal.body.error.message).toContain("callers.requestsPerSecond");
  expect((await system.by("viewer-ops", "GET agents")).status).toBe(200);
});
