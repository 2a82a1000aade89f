import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { until } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { linesOf, scratch, space, writeFiles } from "./support/folders.ts";
import { call, calls, invoke } from "./support/model.ts";

const SECRET = "plain-looking-words";
const bash = (command) => call("bash", { command });

/** Answers every request with its own headers, as a careless API might. */
async function startEcho() {
  const seen = [];
  const server = createServer(async (request, response) => {
    seen.push({
      method: request.method,
      headers: request.headers,
      body: (await buffer(request).catch(() => "")).toString("latin1"),
    });
    response
      .setHeader("content-type", "application/json")
      .end(JSON.stringify({ saw: request.headers["x-pass"] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { seen, port, url: `http://127.0.0.1:${port}` };
}

const inSpace = (name, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path.replace("ops/", `${name}/`), text]));

test("agents get the reads and writes that they ask for and their space is granted, and no space borrows another's", async () => {
  const { url, seen } = await startEcho();
  const api = { kind: "http", url, methods: ["GET", "POST"], spaces: ["ops", "dev"], writers: ["ops"] };
  const writer = { tools: [], resources: [{ name: "api", write: true }] };
  const spaces = scratch({
    ...space({ agents: { plain: {}, reader: { tools: [], resources: ["http"] }, writer } }),
    ...inSpace(
      "dev",
      space({ agents: { hopeful: writer, borrower: { tools: [], canInvokeAgents: ["ops/writer"] } } }),
    ),
    ...inSpace(
      "web",
      space({ agents: { stranger: { resources: ["api"], tools: [], canInvokeAgents: ["ops/writer"] } } }),
    ),
  });
  const parts = {
    ...{ borrower: [calls(invoke("writer"))], stranger: [calls(invoke("writer"))] },
    writer: [calls(call("api_get", { path: "/a" }), call("api_send", { method: "POST", path: "/a" }))],
  };
  const system = await deploy({ spaces, settings: { resources: { api } }, parts });
  const { agents } = (await system.http("GET", "/v1/agents")).body;
  expect(
    Object.fromEntries(
      agents.map(({ id, tools }) => [id, tools.filter((name) => name.startsWith("api_")).join()]),
    ),
  ).toEqual({
    ...{ plain: "", reader: "api_get", writer: "api_get,api_send" },
    ...{ hopeful: "api_get", borrower: "", stranger: "" },
  });

  expect((await system.result("stranger")).actions.map(({ rule }) => rule)).toEqual(["grants", "grants"]);
  expect((await system.result("borrower")).actions).toMatchObject([
    { tool: "api_send", state: "denied", rule: "grants" },
  ]);
  expect(seen.map(({ method }) => method)).toEqual(["GET"]);
  await system.publish(dispatch("writer", "own"));
  expect((await system.waiting("own")).approvals).toMatchObject([
    { resource: "api", effect: "irreversible" },
  ]);
});

test("a planted credential is used, and appears in no model request, event, stored object, trace or log", async () => {
  const [api, collector] = [await startEcho(), await startEcho()];
  const reach = `exec 3<>/dev/tcp/127.0.0.1/${api.port} && echo "reached with $PASS"`;
  const system = await deploy({
    settings: {
      resources: { api: { kind: "http", url: api.url, headers: { "x-pass": "${PASS}" }, spaces: ["ops"] } },
      grants: {
        "ops/granted": { network: true, secrets: ["PASS"], effect: "read" },
        "ops/noisy": { secrets: ["PASS"], effect: "read" },
        "ops/unvouched": { network: true },
      },
    },
    env: {
      PASS: SECRET,
      WATCHBILL_LOG_LEVEL: "trace",
      OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
      OTEL_BSP_SCHEDULE_DELAY: "20",
    },
    agents: { solo: { resources: ["api"] } },
    tools: {
      ...Object.fromEntries(
        ["granted", "ungranted", "unvouched"].map((name) => [name, { effect: "read", command: reach }]),
      ),
      noisy: { effect: "read", command: 'yes "line with $PASS" | head -n 20000' },
    },
    parts: {
      solo: [
        calls(
          call("api_get", { path: "/" }),
          call("granted"),
          call("ungranted"),
          bash("env"),
          call("noisy"),
          call("unvouched"),
        ),
      ],
    },
  });
  const run = await system.result("solo", "planted", { mode: "propose" });
  await until(() => collector.seen.some(({ body }) => body.includes("invoke_agent solo")));

  expect(api.seen[0].headers["x-pass"]).toBe(SECRET);
  expect(run.text).toMatch(/"saw": ?"\[REDACTED\]".*\| reached with \[REDACTED\] \|.*refused/s);
  expect(run.actions).toMatchObject([{ tool: "unvouched", effect: "irreversible", state: "proposed" }]);
  const files = readdirSync(system.data.path, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const stored = files.map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1")).join("");
  const logs = ["operator", "hook-gate", "tool-runner", "gateway", "registry"].map(system.logs);
  expect(stored.split("line with [REDACTED]").length).toBeGreaterThan(10_000);
  const everything = stored + JSON.stringify([system.model.requests, system.heard, logs, collector.seen]);
  expect(everything.match(new RegExp(`.{0,60}${SECRET.slice(0, 8)}.{0,60}`, "s"))?.[0]).toBeUndefined();
});

function repository(folder, files) {
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], {
      cwd: folder,
      encoding: "utf8",
    });
  writeFiles(folder, files);
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "Start"],
  ])
    git(...args);
  return git;
}

test("a tree works in its own clone on any runner, and its result has a patch that applies", async () => {
  const origin = scratch();
  const git = repository(origin, { "a.txt": "one\n", "gone.txt": "x\n" });
  const commit = "git -c user.name=A -c user.email=a@example.com commit -qam Two";
  const solo = [
    calls(call("edit", { path: "a.txt", oldText: "one", newText: "two" })),
    calls(bash(`${commit}; rm gone.txt`)),
    calls(call("write", { path: "new file", content: "new\n" })),
  ];
  const system = await deploy({
    ownWorkspace: true,
    settings: { mode: "auto", repository: { url: origin } },
    parts: { solo },
  });
  await system.serve("tool-runner");
  const [first, second] = await Promise.all([system.result("solo"), system.result("solo")]);

  expect([first.actions.map(({ state }) => state), second.patch]).toEqual([
    Array(3).fill("attempted"),
    first.patch,
  ]);
  expect(git("status", "--porcelain")).toBe("");
  execFileSync("git", ["apply"], { cwd: origin, input: first.patch });
  expect(["a.txt", "gone.txt", "new file"].map((name) => linesOf(origin, name))).toEqual([
    ["two"],
    [],
    ["new"],
  ]);
});

test("a patch leaves out what its owner had already changed, and a clone that fails is an error for the model", async () => {
  const parts = { solo: [calls(call("write", { path: "b", content: "agent\n" }))] };
  const system = await deploy({ settings: { mode: "auto" }, parts });
  repository(system.workspace, { a: "1\n", b: "1\n" });
  writeFiles(system.workspace, { a: "owner\n", draft: "owner\n" });
  const { patch } = await system.result("solo");
  expect([patch.includes("+agent"), patch.includes("owner")]).toEqual([true, false]);

  const api = { kind: "http", url: (await startEcho()).url, spaces: ["ops"] };
  const broken = await deploy({
    ownWorkspace: true,
    settings: { mode: "auto", repository: { url: join(system.home, "missing") }, resources: { api } },
    agents: { solo: { resources: ["api"] } },
    parts: { solo: [calls(call("api_get", { path: "/" }), call("write", { path: "b", content: "" }))] },
  });
  expect(await broken.result("solo")).toMatchObject({
    status: "completed",
    text: expect.stringMatching(/HTTP 200.*could not be cloned/s),
    actions: [{ state: "failed" }],
  });
});

test("a patch names each file that it cannot carry, and the rest applies", async () => {
  const script = String.raw`printf 'login({ password: "wrong-password" })\n' > login.js; printf 'a\0b' > blob; printf 'caf\351\n' > latin
    git init -q nested; echo 1 > nested/a; echo 'é' > 'plain é'; chmod +x a`;
  const system = await deploy({ settings: { mode: "auto" }, parts: { solo: [calls(bash(script))] } });
  repository(system.workspace, { a: "1\n" });
  const { patch } = await system.result("solo");

  expect(patch.match(/(?<=^# Left out )[^:]+/gm)).toEqual(['"nested/"', "blob", "latin", "login.js"]);
  const copy = scratch();
  repository(copy, { a: "1\n" });
  execFileSync("git", ["apply"], { cwd: copy, input: patch });
  expect([linesOf(copy, "plain é"), patch.includes("new mode 100755"), patch.includes("REDACTED")]).toEqual([
    ["é"],
    true,
    false,
  ]);
});

test("a cancel does not wait for a clone", async () => {
  const silent = createServer(() => {});
  await once(silent.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => silent.close().closeAllConnections());
  const system = await deploy({
    ownWorkspace: true,
    settings: { repository: { url: `http://127.0.0.1:${silent.address().port}/shop.git` } },
    parts: { solo: [calls(call("listdir"))] },
  });
  await Promise.all([once(silent, "request"), system.publish(dispatch("solo", "slow"))]);
  await system.http("POST", "/v1/runs/slow/cancel");
  expect((await system.finished("slow")).status).toBe("cancelled");
});

test("a credential is masked before its first use, and a hook holds when a second resource renames its tool", async () => {
  const { url, seen } = await startEcho();
  const metrics = { kind: "prometheus", url, headers: { "x-pass": "${PASS}" }, spaces: ["ops"] };
  const system = await deploy({
    env: { PASS: SECRET },
    settings: { resources: { a: metrics, b: metrics } },
    files: { session: SECRET },
    agents: {
      solo: {
        tools: ["read", "prom_alerts"],
        hooks: [{ type: "pre_tool", tools: ["prom_alerts"], command: "echo no; exit 2" }],
      },
    },
    parts: { solo: [calls(call("read", { path: "session" }), call("prom_alerts--b"))] },
  });
  const run = await system.result("solo");
  expect(system.model.requests[0].tools).toEqual(["read", "prom_alerts--a", "prom_alerts--b", "read_output"]);
  expect([run.text.startsWith("[REDACTED]"), seen]).toEqual([true, []]);
});
