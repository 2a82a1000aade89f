import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until, watchbill } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { linesOf, scratch, space, writeFiles } from "./support/folders.ts";
import { call, calls, invoke, plays, startModel } from "./support/model.ts";
import { listen } from "./support/resource.ts";

const example = (name) => readFileSync(new URL(`../examples/tools/${name}`, import.meta.url), "utf8");

/** An agent in code that does what a Markdown agent would. */
const program = (id, frontMatter = {}, tools = "{}") => `export default {
  id: "${id}", version: "1", tools: ${tools},
  declaration: { frontMatter: ${JSON.stringify(frontMatter)}, prompt: "Do the task." },
  async advance({ phase, turn }) {
    if (phase !== "replied") return { next: "ask" };
    return turn.answer ? { next: "done", output: turn.answer.text, text: turn.answer.text } : { next: "execute" };
  },
};`;

const tool = (name, rest) =>
  `export const ${name} = { name: "${name}", version: "1", description: "A tool.", schema: { type: "object" }, ${rest} };\n`;

const marking = (file) =>
  `import { appendFileSync } from "node:fs"; appendFileSync("${file}", process.argv.slice(2, 4).join(" ") + "\\n");`;

function withCode(modules, { settings, spaces = ["ops"], ...rest } = {}) {
  return deploy({ ...rest, settings: { ...settings, code: { folder: scratch(modules), spaces } } });
}

const listed = async (system) => (await system.http("GET", "/v1/agents")).text;
const offered = (system) => system.model.requests.at(-1).tools.map((one) => one.name ?? one);
const logged = (system, name) => system.logs(name).map(({ file = "", msg }) => `${file} ${msg}`);

async function approved(system, agent, id = agent) {
  await system.publish(dispatch(agent, id));
  await system.approve((await system.waiting(id)).approvals[0].id);
  return id;
}

test("code runs in the operator and the runner only, and never from a space's folder", async () => {
  const marks = join(scratch(), "marks");
  const stray = marking(`${marks}.stray`);
  const system = await withCode(
    { "mark.ts": marking(marks), "mark.test.ts": stray, "lib/unused.ts": stray },
    { spaceFiles: { "agent/a.ts": stray, "agent/tools/a.js": stray, "a.mjs": stray } },
  );
  expect((await system.result("solo")).status).toBe("completed");
  expect((await watchbill(["validate", "spaces"], { cwd: system.home })).code).toBe(0);
  expect(linesOf(marks).sort()).toEqual(["serve operator", "serve tool-runner"]);
  expect(existsSync(`${marks}.stray`)).toBe(false);
});

test("agents in code and in Markdown invoke each other, and outlast a registry that finds no operator or runner", async () => {
  const system = await withCode(
    {
      "middle.ts": program("middle", { canInvokeAgents: ["leaf"] }),
      "seek.ts": tool("seek", `maxEffect: "read", run: () => "Found."`),
      "wrong.js": program("wrong", { mode: "bold" }),
    },
    {
      agents: { top: { canInvokeAgents: ["middle"] }, leaf: { tools: ["seek"] } },
      parts: { top: [calls(invoke("middle"))], middle: [calls(invoke("leaf"))], leaf: [calls(call("seek"))] },
    },
  );
  expect((await system.result("top", "first")).text).toContain("Found.");
  expect(logged(system, "registry")).toContainEqual(expect.stringMatching(/wrong\.js The agent wrong: mode/));
  expect(await listed(system)).not.toContain("wrong");

  await Promise.all(["operator", "tool-runner"].map((name) => system.kill(name)));
  await system.restart("registry");
  await Promise.all(["operator", "tool-runner"].map((name) => system.serve(name)));
  expect((await system.result("top", "second")).text).toContain("Found.");
}, 90_000);

test("run uses an agent's own tool, under spaces/code/space.yaml, and the folder is hidden in the workspace", async () => {
  const tools = `{ final: { name: "final" }, greet, blocked }`;
  const cwd = scratch({
    "watchbill.yaml": "code: { folder: trusted }\nmode: auto",
    "spaces/code/space.yaml": "blockedTools: [blocked]",
    "trusted/greeter.mjs":
      tool("greet", `maxEffect: "read", run: () => ({ hello: "world" })`) +
      tool("blocked", `run() {}`) +
      program("greeter", { tools: ["greet", "blocked", "write", "bash"] }, tools),
  });
  const planting = [
    call("write", { path: "trusted/a.ts", content: "1" }),
    call("bash", { command: "echo 1 > trusted/b.ts" }),
  ];
  const model = await startModel(plays({ greeter: [calls(call("greet"), ...planting)] }));
  const setup = ["--workspace", ".", "--model", "ollama/scripted", "--base-url", model.url];
  const { json } = await watchbill(["run", "greeter", "Hi.", "--json", ...setup], { cwd });
  expect(json.text).toMatch(/"hello":"world".*belongs to Watchbill itself/s);
  expect(offered({ model })).not.toContain("blocked");
  expect(["a.ts", "b.ts"].filter((name) => existsSync(join(cwd, "trusted", name)))).toEqual([]);
});

test("a workspace inside the trusted folder is refused", async () => {
  const system = await deploy({
    settings: { mode: "auto", code: { folder: "." } },
    parts: { solo: [calls(call("write", { path: "a.ts", content: "1" }))] },
  });
  expect((await system.result("solo")).text).toContain("lies in the trusted folder");
  expect(existsSync(join(system.workspace, "a.ts"))).toBe(false);
});

test.each([
  ["a missing folder", {}, /The trusted folder \S+code cannot be loaded/],
  ["a syntax error", { "code/a.ts": "export const = 1" }, /code\/a\.ts cannot be loaded/],
  ["a throw", { "code/a.js": 'throw new Error("No.")' }, /code\/a\.js cannot be loaded: No\./],
  [
    "one id twice",
    { "code/a.ts": program("x"), "code/b.ts": program("x") },
    /b\.ts .*a\.ts already defines "x"/,
  ],
  ["a built-in's name", { "code/a.ts": tool("bash", "run() {}") }, /a\.ts: the tool bash: name: is taken/],
  ["a misspelt key", { "code/a.ts": tool("x", "run() {}, prob() {}") }, /a\.ts: the tool x: .*prob/],
  ["a link that leads out", { "code/.keep": "", "out.ts": "" }, /link\.ts .*leaves the trusted folder/],
])("%s stops the start", async (_, files, message) => {
  const cwd = scratch({ "watchbill.yaml": "code: { folder: code }", ...files });
  writeFiles(join(cwd, "spaces"), space({ agents: { solo: {} } }));
  if ("out.ts" in files) symlinkSync("../out.ts", join(cwd, "code/link.ts"));
  const { code, stderr } = await watchbill(["up", "--port", "0"], { cwd });
  expect(code).not.toBe(0);
  expect(stderr).toMatch(message);
});

test("a tool gets the operations that it needs, where every space on the way has the grant", async () => {
  let dead = '["x"]';
  const broker = await listen(({ method }, response) => {
    if (method === "DELETE") dead = "[]";
    response.end(dead);
  });
  const needs = (...ops) => `needs: [{ binding: "broker", kind: "http", ops: ${JSON.stringify(ops)} }]`;
  const drain = calls(call("drain_queue", { queue: "mail" }));
  const declared = { kind: "http", url: broker.url, methods: ["GET", "DELETE"], spaces: ["ops"] };
  const system = await withCode(
    {
      "drain-queue.ts": example("drain-queue.ts"),
      "fixer.ts": program("fixer", { tools: ["drain_queue"] }),
      "sly.ts": program("sly", { tools: ["sneak"] }),
      "more.ts":
        tool(
          "peek",
          `maxEffect: "read", ${needs("broker_get")}, run: (_, c) => Object.keys(c.resources.broker)`,
        ) +
        tool("sneak", `maxEffect: "read", ${needs("broker_send")}, run() {}`) +
        tool("unmet", `${needs("broker_purge")}, run() {}`),
    },
    {
      settings: { mode: "auto", resources: { broker: { ...declared, writers: ["code"] } } },
      agents: {
        solo: {},
        reader: { tools: ["peek", "drain_queue", "unmet"] },
        boss: { canInvokeAgents: ["fixer"] },
      },
      parts: {
        reader: [calls(call("peek"))],
        boss: [calls(invoke("fixer"))],
        fixer: [drain],
        sly: [calls(call("sneak"))],
      },
    },
  );
  await system.result("solo");
  expect(offered(system)).not.toContain("peek");
  expect((await system.result("reader")).text).toBe('["broker_get"]');
  expect(offered(system)).toEqual(["peek", "read_output"]);
  expect(logged(system, "registry").join()).toContain(
    "ops must be in code.spaces and resources.broker.writers",
  );
  expect(logged(system, "tool-runner").join()).toMatch(
    /more\.ts: the tool unmet is not offered.*broker_purge/,
  );

  expect((await system.result("boss")).text).toContain("does not let the space ops");
  expect(broker.received).toEqual([]);
  expect((await system.result("fixer")).actions).toMatchObject([{ state: "verified" }]);
  expect(broker.received).toMatchObject([{ method: "DELETE", url: "/dead/mail" }, { method: "GET" }]);

  await system.publish(dispatch("sly", "sly"));
  expect((await system.waiting("sly")).approvals).toMatchObject([{ effect: "irreversible" }]);
});

test("exec runs in the tree's workspace, within the tool's class and the agent's confinement", async () => {
  const touch = (name, path) => call(name, { cmd: "touch", args: [path] });
  const needs = `needs: [{ binding: "pool", kind: "sandbox-pool", ops: ["exec"] }]`;
  const system = await withCode(
    {
      "sandbox-exec.ts": example("sandbox-exec.ts"),
      "look.ts": tool("look", `maxEffect: "read", ${needs}, run: (args, c) => c.resources.pool.exec(args)`),
    },
    {
      settings: { mode: "auto" },
      files: { "open/a": "", "shut/a": "" },
      agents: {
        solo: {
          tools: ["sandbox_exec", "look"],
          hooks: [{ type: "preToolExecution", toolId: "*", check: "sandbox", paths: ["open"] }],
        },
      },
      parts: {
        solo: [
          calls(
            touch("sandbox_exec", "open/it's $HOME"),
            touch("sandbox_exec", "shut/b"),
            touch("look", "open/c"),
          ),
        ],
      },
    },
  );
  const { text, actions } = await system.result("solo");
  expect(text).toMatch(/"exitCode":0.*"exitCode":1.*Read-only file system/s);
  expect(actions).toMatchObject([{ state: "attempted" }, { state: "attempted" }]);
  const made = ["open/it's $HOME", "shut/b", "open/c"].map((path) =>
    existsSync(join(system.workspace, path)),
  );
  expect(made).toEqual([true, false, false]);
});

test("output is masked and cut, a throw proves nothing, and a cancel reaches the code", async () => {
  const ledger = join(scratch(), "ledger");
  const note = (word) => `process.getBuiltinModule("fs").appendFileSync("${ledger}", "${word}\\n")`;
  const boom = `run() { throw new Error("Boom."); }`;
  const system = await withCode(
    {
      "tools.ts":
        tool("loud", `maxEffect: "read", run: () => ({ key: "plum-42", rest: "x ".repeat(500_000) })`) +
        tool("unsure", boom) +
        tool("sure", `${boom}, probe: () => true`) +
        tool(
          "stuck",
          `run(_, { signal }) { signal.onabort = () => ${note("stopped")}; ${note("began")}; return new Promise(() => {}); }`,
        ),
    },
    {
      settings: { secrets: { patterns: ["plum-\\d+"] } },
      agents: Object.fromEntries(["loud", "unsure", "sure", "stuck"].map((id) => [id, { tools: [id] }])),
      parts: Object.fromEntries(["loud", "unsure", "sure", "stuck"].map((id) => [id, [calls(call(id))]])),
    },
  );
  const { text } = await system.result("loud");
  expect(text).toContain('"key":"[REDACTED]"');
  expect(text.length).toBeLessThan(100_000);
  expect((await system.finished(await approved(system, "unsure"))).actions).toMatchObject([
    { state: "uncertain" },
  ]);
  expect((await system.finished(await approved(system, "sure"))).actions).toMatchObject([
    { state: "verified" },
  ]);

  await approved(system, "stuck");
  await until(() => linesOf(ledger).length > 0);
  await system.http("POST", "/v1/runs/stuck/cancel");
  expect((await system.finished("stuck")).actions).toMatchObject([{ state: "uncertain" }]);
  expect(linesOf(ledger)).toEqual(["began", "stopped"]);
});

test.each([
  ["verified", (ledger) => `probe: (_, { callId }) => readFileSync("${ledger}", "utf8").includes(callId)`],
  ["uncertain", () => ""],
])("a call whose runner is killed ends %s, and is not repeated", async (state, probe) => {
  const ledger = join(scratch(), "ledger");
  const run = `run(_, { callId }) { appendFileSync("${ledger}", callId + "\\n"); return new Promise(() => {}); }`;
  const system = await withCode(
    {
      "pay.ts": `import { appendFileSync, readFileSync } from "node:fs";\n${tool("pay", `${run}, ${probe(ledger)}`)}`,
    },
    { agents: { solo: { tools: ["pay"] } }, parts: { solo: [calls(call("pay"))] } },
  );
  await approved(system, "solo");
  await until(() => linesOf(ledger).length > 0);
  await system.restart("tool-runner");
  expect((await system.finished("solo")).actions).toMatchObject([{ state }]);
  expect(linesOf(ledger)).toHaveLength(1);
});
