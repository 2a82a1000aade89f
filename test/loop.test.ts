import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { until } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { linesOf, writeFiles } from "./support/folders.ts";
import { call, calls, held, invoke } from "./support/model.ts";

const result = async (system, agent, more) =>
  (await system.http("POST", "/v1/runs?wait=true", dispatch(agent, undefined, more))).body;
const read = call("read", { path: "a" });

test("a turn's children and reads run at the same time", async () => {
  const [first, second] = [held({ text: "A" }), held({ text: "B" })];
  const system = await deploy({
    files: { a: "C" },
    agents: { lead: { canInvokeAgents: ["a", "b"] }, a: {}, b: {} },
    parts: {
      lead: [calls(invoke("a"), invoke("b"), call("bash", { command: "cat a" }))],
      a: [first],
      b: [second],
    },
  });
  const run = result(system, "lead");
  await Promise.all([first.reached, second.reached]);
  await until(() => system.heard.events.some(({ type, tool }) => type === "tool_end" && tool === "bash"));
  second.release();
  first.release();

  const { text, usage, children } = await run;
  expect(text).toBe("A | B | C");
  expect(usage.inputTokens).toBeGreaterThan(children[0].usage.inputTokens + children[1].usage.inputTokens);
});

test("effects are all asked about at once, run in the order given, and are seen by the reads after them", async () => {
  const append = (line) => call("bash", { command: `echo ${line} >> a` });
  const system = await deploy({ parts: { solo: [calls(append(1), append(2), append(3), read)] } });
  await system.publish(dispatch("solo", "ordered"));
  const [one, two, three] = (await system.waiting("ordered")).approvals;

  await system.approve(three.id);
  await system.http("POST", `/v1/approvals/${two.id}/deny`, { reason: "Not that one." });
  expect((await system.waiting("ordered")).approvals).toEqual([one]);
  expect(linesOf(system.workspace, "a")).toEqual([]);
  await system.approve(one.id);

  expect((await system.finished("ordered")).text).toMatch(/Denied by admin: Not that one\..*\| 1\n3$/s);
});

test("a malformed call is an error for the model, asks nobody, and the run goes on", async () => {
  const bad = [
    call("write", '{"path": "a'),
    call("write", { path: 7 }),
    call("bash", { command: "echo 'open" }),
    call("write", '{"path":1e999}'),
    call("write", { path: Array(110_000).fill(1) }),
  ];
  const system = await deploy({
    parts: { solo: [calls(...bad, call("write", { path: "a", content: "x".repeat(300_000) }))] },
    settings: { models: { maxOutputTokens: 100_000 } },
  });
  const { status, text, actions } = await result(system, "solo");

  expect({ status, actions }).toEqual({ status: "completed", actions: [] });
  expect(text).toMatch(
    /not valid JSON.*\| Wrong arguments for write: path.*\| .+ \| .*out of range.*10000 values.* \| .*larger than/s,
  );
});

test("limits end a run with its findings so far", async () => {
  const script = ({ turn }) => ({
    text: `Finding ${turn}.`,
    calls: [read],
    usage: { inputTokens: 2000 * turn, outputTokens: 10 },
  });
  const system = await deploy({
    agents: { solo: { maxIterations: 4, tools: ["read"] } },
    files: { a: "" },
    script,
  });

  expect(await result(system, "solo")).toMatchObject({
    status: "failed",
    error: { code: "MAX_ITERATIONS" },
    turns: 4,
    text: expect.stringMatching(/^Finding 4\.\n.*Finding 1\..*read/s),
  });
  expect(await result(system, "solo", { budget: { maxTokens: 9000 } })).toMatchObject({
    error: { code: "BUDGET_EXCEEDED" },
    text: expect.stringMatching(/^Finding 2\./),
    usage: { inputTokens: 6000 },
  });
});

test("a deadline ends a tree that is waiting for a person", async () => {
  const parts = { lead: [calls(invoke("solo"))], solo: [calls(call("write", { path: "a", content: "b" }))] };
  const system = await deploy({ agents: { lead: { canInvokeAgents: ["solo"] }, solo: {} }, parts });

  expect(await result(system, "lead", { budget: { maxSeconds: 1 } })).toMatchObject({
    error: { code: "BUDGET_EXCEEDED", message: expect.stringContaining("deadline") },
    actions: [{ state: "denied" }],
  });
  expect((await system.http("GET", "/v1/approvals")).body.approvals).toEqual([]);
});

test("a deadline stops a descendant's command", async () => {
  const forever = call("bash", { command: "while sleep 0.05; do echo >> beats; done" });
  const system = await deploy({
    settings: { mode: "auto" },
    agents: { lead: { canInvokeAgents: ["solo"] }, solo: {} },
    parts: { lead: [calls(invoke("solo"))], solo: [calls(forever)] },
  });
  expect(await result(system, "lead", { budget: { maxSeconds: 3 } })).toMatchObject({
    error: { code: "BUDGET_EXCEEDED" },
    children: [{ status: "failed", actions: [{ state: "uncertain" }] }],
  });
  const beats = () => statSync(join(system.workspace, "beats")).size;
  const before = beats();
  await sleep(300);
  expect(beats()).toBe(before);
});

test("two agents that always invoke each other are stopped by the tree's limits", async () => {
  const agents = { ping: { canInvokeAgents: ["pong"] }, pong: { canInvokeAgents: ["ping"] } };
  const parts = {
    ping: [calls(invoke("pong"), invoke("pong"))],
    pong: [calls(invoke("ping"), invoke("ping"))],
  };
  const system = await deploy({ agents, parts });
  const size = ({ children }) => children.reduce((sum, child) => sum + size(child), 1);

  expect(size(await result(system, "ping"))).toBe(1 + 2 + 4 + 8 + 16);
  expect(size(await result(system, "ping", { budget: { maxRuns: 7 } }))).toBe(7);
  expect(size(await result(system, "ping", { budget: { maxChildren: 1 } }))).toBe(5);
});

test("a provider that stumbles is asked again; a reply that is cut off or refused runs nothing", async () => {
  const write = [call("write", { path: "a", content: "b" })];
  const replies = [
    { fail: { status: 429, retryAfterSeconds: 0 } },
    { fail: "disconnect", calls: write },
    { text: "Recovered." },
    { text: "Half", calls: write, stop: "length" },
    { fail: { status: 401, message: "Bad key." } },
  ];
  const system = await deploy({ settings: { mode: "auto" }, script: () => replies.shift() });

  expect(await result(system, "solo")).toMatchObject({ status: "completed", text: "Recovered.", turns: 1 });
  expect(await result(system, "solo")).toMatchObject({
    text: "Half",
    error: { message: expect.stringContaining("cut off") },
  });
  expect((await result(system, "solo")).error).toEqual({
    code: "MODEL_ERROR",
    message: expect.stringContaining("Bad key."),
  });
  expect(linesOf(system.workspace, "a")).toEqual([]);
});

test("steering reaches the model once, from any replica, even as it gives its answer", async () => {
  const reply = held({ text: "First thoughts." });
  const system = await deploy({
    parts: { solo: [reply, ({ userTexts }) => ({ text: userTexts.join(" + ") })] },
  });
  await system.publish(dispatch("solo", "steered"));
  await reply.reached;
  await system.serve("operator");
  for (const text of ["Left.", "Right."]) {
    await system.http("POST", "/v1/runs/steered/steer", { text });
    await until(() => system.heard.events.some((event) => event.type === "steered" && event.text === text));
  }
  reply.release();

  expect((await system.finished("steered")).text).toMatch(/^Go\. \+ Left\.\W+Right\.$/);
  expect((await system.http("POST", "/v1/runs/steered/steer", { text: "Late." })).status).toBe(409);
});

test("an operator that is told to stop hands its runs over without waiting for a lease", async () => {
  const replies = [held({ text: "Never." }), () => ({ text: "Handed over." })];
  const { reached } = replies[0];
  const system = await deploy({
    settings: { operator: { leaseSeconds: 600 } },
    script: (conversation) => replies.shift()(conversation),
  });
  await system.publish(dispatch("solo", "moved"));
  await reached;
  await system.kill("operator", "SIGTERM");
  await system.serve("operator");

  expect((await system.finished("moved")).text).toBe("Handed over.");
});

test.each(["SIGTERM", "SIGKILL"])(
  "%s during a command, and then a broken stream, leave a modest budget enough to finish",
  async (signal) => {
    const wait = call("bash", { command: "touch begun; until [ -e over ]; do sleep 0.05; done" });
    const replies = [calls(wait), { fail: "disconnect", text: "Half" }, { text: "Made it." }];
    const system = await deploy({
      settings: { mode: "auto" },
      agents: { solo: { tools: ["bash"] } },
      script: () => replies.shift(),
    });
    await system.publish(dispatch("solo", "modest", { budget: { maxTokens: 15_000 } }));
    await until(() => existsSync(join(system.workspace, "begun")));
    await system.kill("operator", signal);
    await system.serve("operator");
    writeFiles(system.workspace, { over: "" });

    expect(await system.finished("modest")).toMatchObject({ status: "completed", text: "Made it." });
  },
);
