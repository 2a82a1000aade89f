import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { start, until, watchbill } from "./support/command.ts";
import { scratch, space, writeFiles } from "./support/folders.ts";
import { call, calls, plays, startModel } from "./support/model.ts";

const INVALID = "---\nid: a\nmode: sideways\n---\nDo it.\n";

async function scripted(parts = {}) {
  const model = await startModel(plays(parts));
  return { ...model, options: ["--model", "ollama/scripted", "--base-url", model.url] };
}

test("init makes a space that runs, with the prompt that `prompt` shows, and never overwrites", async () => {
  const cwd = scratch({ "work/notes.txt": "one\ntwo\n" });
  expect((await watchbill(["init"], { cwd })).stdout).toContain("watchbill validate spaces/starter");
  expect(await watchbill(["validate", "spaces/starter"], { cwd })).toMatchObject({ code: 0, stdout: "" });

  const model = await scripted({ Helper: [calls(call("count_lines", { path: "notes.txt" }))] });
  const task = ["helper", "Give me a tour", "--workspace", "work"];
  const run = await watchbill(["run", ...task, ...model.options, "--json"], { cwd });
  expect(run.json.text).toContain("2 notes.txt");
  const { stdout } = await watchbill(["prompt", ...task], { cwd });
  expect(stdout).toBe(`${model.requests[0].system}\n`);
  expect(stdout).toContain("the file to read first");
  const next = ["run", "helper", "And then?", "--workspace", "work", "--follow-up", run.json.id];
  expect((await watchbill([...next, ...model.options], { cwd })).code).toBe(0);
  expect(JSON.stringify(model.requests.at(-1))).toContain("2 notes.txt");

  writeFiles(cwd, { "spaces/starter/agent/helper.md": "Mine." });
  expect((await watchbill(["init"], { cwd })).code).toBe(2);
  expect(readFileSync(join(cwd, "spaces/starter/agent/helper.md"), "utf8")).toBe("Mine.");
});

test("validate reports as a compiler does, and fails on errors only", async () => {
  const cwd = scratch(space({ agents: { good: { tools: ["read", "nothing"] } } }));
  expect(await watchbill(["validate", "ops"], { cwd })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^ops\/agent\/good\.md:\d+: warning: .*\n$/),
  });
  writeFiles(cwd, { "ops/agent/b\u001b[2J\nad.md": INVALID });
  const { code, stdout } = await watchbill(["validate", "ops"], { cwd });
  expect(code).toBe(1);
  expect(stdout).toMatch(/^ops\/agent\/b\\u001b\[2J ad\.md:\d+: error: /);
  expect((await watchbill(["validate", "ops", "--json"], { cwd })).json).toMatchObject({
    agents: [{ id: "good", name: "good", tools: ["read", "read_output"] }],
    problems: [{ severity: "error", line: expect.any(Number) }, { severity: "warning" }],
  });
  expect((await watchbill(["validate", "missing"], { cwd })).code).toBe(2);
});

test.each([
  { args: ["ops/a", "--context", '{"service": "checkout"}'], code: 0, says: "Watch checkout." },
  { args: ["ops/a", "--json"], code: 0, says: '"tools":[{"name":"read"' },
  { args: ["a"], code: 2, says: "Use one of: dev/a, ops/a" },
  { args: ["b"], code: 1, says: "AGENT_NOT_FOUND" },
  { args: ["ops/a", "--context", "{"], code: 2, says: "Use JSON" },
  { args: ["ops/a", "--context", "[]"], code: 2, says: "context" },
])("prompt $args", async ({ args, code, says }) => {
  const agent = "---\nid: a\ntools: [read]\n---\nWatch {{context.service}}.\n";
  const cwd = scratch({ "spaces/ops/agent/a.md": agent, "spaces/dev/agent/a.md": agent });
  const result = await watchbill(["prompt", ...args], { cwd });
  expect(result.stdout + result.stderr).toContain(says);
  expect(result.code).toBe(code);
});

test("agents draws who may invoke whom, cycles included, and starts nothing", async () => {
  const invoking = (...canInvokeAgents) => ({ canInvokeAgents, description: "Clears \u001b[2J" });
  const agents = {
    a: invoking("b"),
    b: invoking("a"),
    lead: invoking("a", "b"),
    x: invoking("y"),
    y: invoking("x"),
  };
  const cwd = scratch(space({ agents }));
  const { stdout } = await watchbill(["agents", "--spaces", "ops"], { cwd });
  expect(stdout).toContain("Clears \\u001b[2J");
  expect(stdout.split("whom:\n\n")[1]).toBe(`ops/lead
├─ ops/a
│  └─ ops/b
│     └─ ops/a (cycle)
└─ ops/b (see above)
ops/x
└─ ops/y
   └─ ops/x (cycle)
`);
  expect(readdirSync(cwd)).toEqual(["ops"]);
});

test("the shipped incident agents are listed first", async () => {
  const { json } = await watchbill(["agents", "--json"], { cwd: scratch() });
  expect([...new Set(json.agents.map(({ category }) => category))].slice(0, 2)).toEqual([
    "incident",
    "development",
  ]);
});

test("run never uses an earlier version of an invalid file without saying so", async () => {
  const cwd = scratch();
  writeFiles(join(cwd, "spaces"), space({ agents: { a: {} } }));
  const { options } = await scripted();
  const up = start(["up", "--port", "0", "--json", ...options], { cwd });
  await until(() => up.stdout);
  writeFiles(cwd, { "spaces/ops/agent/a.md": INVALID });
  const joined = await watchbill(["run", "a", "Go."], { cwd });
  expect(joined).toMatchObject({ code: 0, stderr: expect.stringContaining("last good versions") });
  up.child.kill();
  await up.exited;
  const alone = await watchbill(["run", "a", "Go.", ...options], { cwd });
  expect(alone).toMatchObject({ code: 1, stderr: expect.stringMatching(/a\.md:3: error.*AGENT_NOT_FOUND/s) });
});
