import { execFileSync } from "node:child_process";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { until } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { linesOf, scratch, writeFiles } from "./support/folders.ts";
import { call, calls, held } from "./support/model.ts";

const examples = { code: { folder: resolve("examples/agents") } };
const SDK = `import { appendFileSync } from "node:fs";
import { agent, AgentBuilder, FollowupPromptBuilder, InitialPromptBuilder, LLMOutputHandler } from "watchbill";`;
const trusting = (source) => ({ code: { folder: scratch({ "agents.ts": `${SDK}\n${source}` }) } });
const read = (path) => calls(call("read", { path }));
const about = (file) => ({ context: { file } });

test("log-digest starts with the log, keeps its last turns, and survives one failure", async () => {
  let asked = 0;
  const system = await deploy({
    settings: examples,
    files: { "cart.log": "OOMKilled" },
    script() {
      asked += 1;
      if (asked === 1) return { fail: { status: 400 } };
      return asked < 8 ? calls(call("grep", { pattern: `try ${asked}` })) : { text: "Out of memory." };
    },
  });
  const run = await system.result("log-digest", "a", {
    messages: [{ role: "user", content: "See cart.log." }],
  });
  expect(run).toMatchObject({ status: "completed", text: "Out of memory." });
  const last = system.model.requests.at(-1);
  expect(last.system).toContain("Name the first error");
  expect(last.userTexts.join()).toContain("The file cart.log:\nOOMKilled");
  expect(last.results.map((one) => one.arguments.pattern)).toEqual(["try 4", "try 5", "try 6", "try 7"]);
});

test("who-changed blames through the gate, and asks again for an answer that names no commit", async () => {
  const parts = { "who-changed": [{ text: "Somebody." }, { text: "It was abc1234." }] };
  const system = await deploy({ settings: examples, files: { "a.txt": "the line\n" }, parts });
  for (const command of ["init -q", "add .", "-c user.name=Ada -c user.email=ada@example.com commit -qm one"])
    execFileSync("git", command.split(" "), { cwd: system.workspace });

  expect((await system.result("who-changed", "a", about("a.txt"))).text).toBe("a.txt: It was abc1234.");
  expect(system.model.requests[1].userTexts.join()).toMatch(/Ada.*the line.*names no commit/s);
});

test("raise-limit's edit waits for approval across a restart, and happens once", async () => {
  const files = { "deploy.yaml": "memory: 256Mi\n" };
  const system = await deploy({ settings: examples, files, script: () => ({ text: "512Mi" }) });
  await system.publish(dispatch("raise-limit", "a"));
  const { approvals, commits } = await system.waiting("a");
  await system.restart("operator", "hook-gate");
  expect([commits, linesOf(system.workspace, "deploy.yaml")]).toEqual([[], ["memory: 256Mi"]]);

  await system.approve(approvals[0].id);
  expect(await system.finished("a")).toMatchObject({
    output: { file: "deploy.yaml", limit: "512Mi" },
    actions: [{ tool: "edit", state: "attempted" }],
    commits: [{ limit: "512Mi", edit: "attempted" }],
  });
  expect(linesOf(system.workspace, "deploy.yaml")).toEqual(["memory: 512Mi"]);
  expect(system.model.requests).toMatchObject([{ tools: [] }]);
});

test("fixer goes on from a failing check to a passing one, and commits", async () => {
  const fix = call("edit", { path: "sum", oldText: "5", newText: "4" });
  const system = await deploy({
    settings: { ...examples, mode: "auto" },
    files: { sum: "5", "check.sh": "grep -q 4 sum && echo passed || { echo wanted 4; exit 1; }" },
    parts: {
      fixer: [call("check"), fix, call("check"), call("final", { answer: "Fixed." })].map((one) =>
        calls(one),
      ),
    },
  });
  expect(await system.result("fixer")).toMatchObject({ output: "Fixed.", commits: [{ summary: "Fixed." }] });
  expect(
    system.model.requests
      .at(-1)
      .results.map(({ text }) => text)
      .join(),
  ).toMatch(/wanted 4.*passed/s);
});

test.each([
  { why: "text", traits: {}, replies: [read("a"), calls(call("read", { path: "gone" }), call("nope"))] },
  {
    why: "final",
    traits: { requireFinal: true },
    replies: [{ text: "Hm." }, read("a"), calls(call("final", { answer: "A." }))],
  },
  {
    why: "a schema",
    traits: { structuredOutput: { schema: { type: "object", required: ["n"] } } },
    replies: [read("a"), { text: "Hm." }, { text: "{}" }, { text: JSON.stringify({ n: 1 }) }],
  },
])(
  "the default builders send a Markdown agent's bytes, when it ends with $why",
  async ({ traits, replies }) => {
    const options = { name: "twin", tools: ["read"], ...traits };
    const system = await deploy({
      settings: trusting(`export default new AgentBuilder({ ...${JSON.stringify(options)},
      initialPrompt: new InitialPromptBuilder({ system: "Do the task." }) });`),
      agents: { twin: options },
      spaceFiles: { "space.yaml": "name: code" },
      files: { a: "one" },
      parts: { twin: replies },
    });
    const seen = [];
    for (const agent of ["ops/twin", "code/twin"]) {
      const { status, text, turns } = await system.result(agent);
      seen.push({
        status,
        text,
        turns,
        bodies: system.model.requests.splice(0).map(({ body }) => JSON.stringify(body)),
      });
    }
    expect(seen[0].status).toBe("completed");
    expect(seen[1]).toEqual(seen[0]);
  },
);

test("a builder's read is denied when the agent lacks the tool", async () => {
  const system = await deploy({
    settings: trusting(`export default new AgentBuilder({ name: "blind", tools: ["grep"],
      initialPrompt: new InitialPromptBuilder({ includeFileContent: true }) });`),
    files: { a: "private" },
  });
  const run = await system.result("blind", "a", about("a"));
  expect(run).toMatchObject({ status: "failed", error: { message: expect.stringContaining("read: ") } });
  expect(system.model.requests).toEqual([]);
  expect((await system.http("GET", "/v1/audit?runId=a")).body.records).toMatchObject([
    { tool: "read", verdict: "deny" },
  ]);
});

test("a builder's decision is not taken again after its operator is killed", async () => {
  const ledger = join(scratch(), "ledger");
  const second = held({ text: "Good." });
  const system = await deploy({
    settings: trusting(`class Picky extends LLMOutputHandler {
      async handle(ctx, reply) {
        appendFileSync(${JSON.stringify(ledger)}, reply.content + "\\n");
        return reply.content === "Good." ? super.handle(ctx, reply) : { type: "retry", reason: Math.random() };
      }
    }
    export default new AgentBuilder({ name: "picky", llmOutputHandler: new Picky() });`),
    parts: { picky: [{ text: "Bad." }, second] },
  });
  await system.publish(dispatch("picky", "a"));
  await second.reached;
  await system.restart("operator");
  second.release();

  expect((await system.finished("a")).text).toBe("Good.");
  expect(linesOf(ledger)).toEqual(["Bad.", "Good."]);
  const [, lost, repeated] = system.model.requests;
  expect(repeated.body).toEqual(lost.body);
});

test("a follow-up builder may cut a pair and add a bare tool message", async () => {
  let asked = 0;
  const system = await deploy({
    settings: trusting(`class Terse extends FollowupPromptBuilder {
      async build(ctx, history, results) {
        const focus = { role: "system", content: "Mind the last result." };
        return { messages: [...history.slice(-2), focus, { role: "tool", content: results[0].text }] };
      }
    }
    export default new AgentBuilder({ name: "terse", followupPrompt: new Terse() });`),
    model: "anthropic/claude-sonnet-5-5",
    env: { ANTHROPIC_API_KEY: "scripted" },
    files: { 1: "one", 2: "two", 3: "three" },
    script: () => (++asked <= 3 ? read(`${asked}`) : { text: "Read." }),
  });
  expect(await system.result("terse")).toMatchObject({ status: "completed", text: "Read." });
  const last = JSON.stringify(system.model.requests.at(-1).body.messages);
  expect([last.includes("three"), last.includes("Mind the last"), last.includes('"one"')]).toEqual([
    true,
    true,
    false,
  ]);
});

test("a step starts children together, and asks a person", async () => {
  const system = await deploy({
    settings: trusting(`export default agent({
      id: "lead", version: "1", tools: ["read", "ask_user"], canSpawn: true, canInvokeAgents: ["solo"],
      init: () => null,
      async step(_, ctx) {
        const child = ctx.spawn({ name: "scout", systemPrompt: "Look.", tools: ["read"] });
        const found = await Promise.all([child.execute("Logs."), ctx.invoke("solo", "Metrics.")]);
        return { state: [...found, await ctx.ask("Go on?")], done: true };
      },
      output: (state) => state,
    });`),
    script: ({ prompt }) => ({ text: `Saw ${prompt}` }),
  });
  await system.publish(dispatch("lead", "a"));
  const [question] = await until(async () => {
    const { questions } = await system.get("a");
    return questions?.length > 0 && questions;
  });
  await system.http("POST", `/v1/questions/${question.id}/answer`, { text: "Yes." });
  expect((await system.finished("a")).output).toEqual([
    "Saw Logs.",
    "Saw Metrics.",
    expect.stringContaining("Yes."),
  ]);
});

test("a steer does not repeat the effect of a last step that takes no turn", async () => {
  const system = await deploy({
    settings: trusting(`export default agent({ id: "once", version: "1", tools: ["bash"], init: () => null,
      step: async (_, ctx) => ({ state: (await ctx.tools.call("bash", { command: "echo x >> ledger" })).state, done: true }),
      output: (state) => state });`),
    script: () => calls(call("bash", { command: "echo y >> ledger" })),
  });
  await system.publish(dispatch("once", "a"));
  const { approvals } = await system.waiting("a");
  await system.http("POST", "/v1/runs/a/steer", { text: "Hurry." });
  await system.approve(approvals[0].id);
  expect(await system.finished("a")).toMatchObject({ status: "completed", output: "attempted" });
  expect(linesOf(system.workspace, "ledger")).toEqual(["x"]);
});

test.each([
  ["anthropic/claude-sonnet-5-5", "ANTHROPIC_API_KEY"],
  ["openai/gpt-5.5", "OPENAI_API_KEY"],
  ["deepseek/deepseek-v4-pro", "DEEPSEEK_API_KEY"],
])("%s takes a shortened history of replies that reasoned", async (model, variable) => {
  let asked = 0;
  const system = await deploy({
    settings: trusting(`export default new AgentBuilder({ name: "brief",
      followupPrompt: new FollowupPromptBuilder({ maxHistoryTurns: 2 }) });`),
    model,
    env: { [variable]: "scripted" },
    script: () => ({ reasoning: "Hm.", ...(++asked <= 4 ? read(`${asked}`) : { text: "Read." }) }),
  });
  const { text, error } = await system.result("brief");
  expect([text, error, system.model.requests.at(-1).results.length]).toEqual(["Read.", undefined, 2]);
});

test("the context gives a whole text, or throws", async () => {
  const system = await deploy({
    settings:
      trusting(`export default agent({ id: "whole", version: "1", tools: ["read", "grep"], init: () => null,
      async step(_, { files }) {
        const tries = [files.read("long"), files.read("long", { start: 1 }), files.read("wide", { start: 1 }),
          files.grep("line", "long"), files.grep("x", "wide"), files.read("long", { end: 1 })];
        return { state: await Promise.all(tries.map((one) => one.catch((error) => error.message))), done: true };
      },
      output: (state) => state });`),
    script: () => ({ text: "Unused." }),
  });
  writeFiles(system.workspace, { long: "a line\n".repeat(4000), wide: "x".repeat(20000) });
  const { output } = await system.result("whole");
  expect(output).toEqual([...Array(5).fill(expect.stringContaining("too long")), "a line\n"]);
});

test("a steer does not repeat a last step that took a turn", async () => {
  const system = await deploy({
    settings: trusting(`export default agent({ id: "once", version: "1", tools: ["bash"], init: () => null,
      async step(state, ctx) {
        await ctx.turn();
        await ctx.tools.call("bash", { command: "echo x >> ledger" });
        await ctx.commit("paged");
        return { state, done: true };
      },
      output: (state) => state });`),
    script: () => ({ text: "Page." }),
  });
  await system.publish(dispatch("once", "a"));
  const { approvals } = await system.waiting("a");
  await system.http("POST", "/v1/runs/a/steer", { text: "Hurry." });
  await system.approve(approvals[0].id);
  expect(await system.finished("a")).toMatchObject({ status: "completed", commits: ["paged"] });
  expect(linesOf(system.workspace, "ledger")).toEqual(["x"]);
});
