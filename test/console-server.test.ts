import { rmSync } from "node:fs";
import { join } from "node:path";
import { create, toBinary } from "@bufbuild/protobuf";
import { SessionSchema, SignedSchema } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { consoleSettings } from "../packages/platform/src/gateway-settings/console.ts";
import { until } from "./support/command.ts";
import { deploy } from "./support/deployment.ts";
import { scratch, writeFiles } from "./support/folders.ts";
import { startProvider } from "./support/oidc.ts";

const HTML = { accept: "text/html,*/*" };
const bearing = (token) => ({ headers: { authorization: `Bearer ${token}` } });

test("the shell and its assets need no token, and everything else still does", async () => {
  const system = await deploy({ services: ["gateway"] });
  const get = (path, headers, method) => fetch(system.live("gateway")[0].url + path, { headers, method });
  const shell = await (await get("/")).text();
  const script = shell.match(/\/assets\/[\w-]+\.js/)[0];

  for (const path of ["/", "/runs/a~1-0?x=1", "/v1x", "/assets", "/index.html", script]) {
    const response = await get(path, HTML);
    expect(response.status, path).toBe(200);
    expect((await response.text()) === shell, path).toBe(path !== script);
    expect(Object.fromEntries(response.headers), path).toMatchObject({
      "content-security-policy": expect.stringMatching(/^default-src 'self';.*frame-ancestors 'none'/),
      "x-content-type-options": "nosniff",
      "referrer-policy": "no-referrer",
      "cache-control": expect.stringMatching(path === script ? /immutable/ : /^no-/),
    });
  }
  const [zipped, plain] = await Promise.all(
    ["gzip", "gzip;q=0"].map((way) => get(script, { "accept-encoding": way })),
  );
  expect([zipped, plain].map(({ headers }) => headers.get("content-encoding"))).toEqual(["gzip", null]);
  expect(await zipped.text()).toBe(await plain.text());

  for (const [method, path, headers, withToken] of [
    ["GET", "/v1", HTML, 404],
    ["GET", "/v1/nothing", HTML, 404],
    ["GET", "/v1/freezes", HTML, 200],
    ["GET", "/auth/session", HTML, 200],
    ["GET", "/assets/gone.js", {}, 404],
    ["GET", "/assets/..%2f..%2fmain.js", {}, 404],
    ["POST", "/runs", HTML, 404],
    ["POST", "/auth/begin", {}, 404],
  ]) {
    expect((await get(path, headers, method)).status, path).toBe(401);
    expect((await system.http(method, path, undefined, { headers })).status, path).toBe(withToken);
  }
});

test("a session holds only as the gateway signed it, for this provider, and until it ends", async () => {
  const { issuer } = await startProvider();
  const settings = {
    ...{ oidc: { issuer, client: { id: "public" } }, console: { url: "https://watchbill.example" } },
    groups: { sre: ["approver"] },
  };
  const system = await deploy({ services: ["gateway"], settings });
  const signers = { gateway: await system.as("gateway"), registry: await system.as("registry") };
  const good = { name: "ada", groups: ["sre"], issuer, expiresMs: Date.now() + 600_000 };
  function ask({ signer = "gateway", ...fields }) {
    const signed = signers[signer].keys.sign(SessionSchema, create(SessionSchema, { ...good, ...fields }));
    const token = `wbs_${Buffer.from(toBinary(SignedSchema, signed)).toString("base64url")}`;
    return system.http("GET", "/auth/session", undefined, bearing(token));
  }
  expect((await ask({})).body).toEqual({ name: "ada", grants: [{ role: "approver" }] });
  for (const [fields, status, message] of [
    [{ signer: "registry" }, 401, "no session of this deployment"],
    [{ issuer: "https://other.example" }, 401, "no session of this deployment"],
    [{ expiresMs: Date.now() }, 401, "has ended"],
    [{ name: "admin" }, 401, "the gateway's own"],
    [{ groups: ["sales"] }, 403, "has no role"],
  ])
    expect(await ask(fields)).toMatchObject({ status, text: expect.stringContaining(message) });
  for (const token of ["wbs_", "wbs_____", "a.b.c"])
    expect((await system.http("GET", "/v1/freezes", undefined, bearing(token))).status).toBe(401);

  const { url } = (await system.http("POST", "/auth/begin")).body;
  expect(Object.fromEntries(new URL(url).searchParams)).toMatchObject({
    redirect_uri: "https://watchbill.example/signed-in",
    code_challenge_method: "S256",
  });
  for (const body of [undefined, "{", { secret: "short", query: "" }])
    expect((await system.http("POST", "/auth/finish", body)).status).toBe(400);
});

test.each([
  [{ id: "a" }, {}, "needs console.url"],
  [{ id: "a", secretVariable: "UNSET" }, { url: "https://watchbill.example" }, "Set UNSET"],
])("the client %j with the console %j stops the gateway from starting", async (client, console, message) => {
  const system = await deploy({
    services: [],
    settings: { console, oidc: { issuer: "http://127.0.0.1", client } },
  });
  await expect(system.serve("gateway")).rejects.toThrow(message);
});

test.each([
  [{ url: "https://watchbill.example/" }, true],
  [{ url: "http://localhost:7420" }, true],
  [{ url: "http://watchbill.example" }, false],
  [{ url: "https://example.com/watchbill" }, false],
  [{ url: "https://me@watchbill.example" }, false],
  [{ url: "https://" }, false],
  [{ traceUrl: "http://jaeger:16686/trace/{traceId}" }, true],
  [{ traceUrl: "https://jaeger.example.com/trace/" }, false],
  [{ traceUrl: "javascript:alert('{traceId}')" }, false],
])("the console's settings %j are allowed: %s", (settings, allowed) => {
  expect(consoleSettings.safeParse(settings).success).toBe(allowed);
});

test("problems come and go without a new version, each for its own space's people", async () => {
  const BROKEN = "---\nid: [\n---\n";
  const spaces = scratch({
    "team/space.yaml": "id: ops\n",
    "team/agent/solo.md": "---\nid: solo\nname: solo\ndescription: Works.\n---\nWork.\n",
    "db/agent/pg.md": "---\nid: pg\nname: pg\ndescription: Works.\n---\nWork.\n",
  });
  const tokens = [{ name: "ops", roles: [{ role: "viewer", spaces: ["ops"] }], variable: "OPS" }];
  const env = { OPS: "token-of-ops-0123456789" };
  const system = await deploy({ spaces, services: ["registry", "gateway"], settings: { tokens }, env });
  const list = async (options) =>
    (await system.http("GET", "/v1/problems", undefined, options)).body.problems;
  expect(await list()).toEqual([]);

  const many = Array.from({ length: 105 }, (_, at) => `db/agent/bad-${at}.md`);
  const files = [...many, "team/agent/bad.md"];
  writeFiles(spaces, Object.fromEntries(files.map((file) => [file, BROKEN])));
  await until(async () => (await list()).length === 102);
  expect((await list())[100].message).toMatch(/^5 more problems/);
  expect(await list(bearing(env.OPS))).toEqual([
    { file: "team/agent/bad.md", line: expect.any(Number), severity: "error", message: expect.any(String) },
  ]);
  expect(JSON.stringify(await list())).not.toContain(spaces);

  for (const file of files) rmSync(join(spaces, file));
  await until(async () => (await list()).length === 0);
  expect((await system.http("GET", "/v1/versions")).body.versions).toHaveLength(1);
});
