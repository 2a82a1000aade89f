import { expect, test } from "vitest";
import { until } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { call, calls, held, invoke } from "./support/model.ts";

const read = call("read", { path: "a" });
const final = (answer) => call("final", { answer });
const ask = call("ask_user", { question: "Which region?", options: ["eu", "us"] });
const schema = {
  type: "object",
  required: ["cause"],
  additionalProperties: false,
  properties: { cause: { $ref: "#/$defs/cause" } },
  $defs: { cause: { enum: ["deploy", "quota"] } },
};

test("a plan and its steps are events in order, and part of the run", async () => {
  const system = await deploy({
    files: { a: "" },
    agents: { solo: { planning: true, maxIterations: 2 } },
    parts: {
      solo: [
        { text: "<plan>\n1. Look\n2. Fix\n3. Check\n</plan>\n[STEP 1 START]", calls: [read] },
        { text: "[STEP 1 DONE] [STEP 2 START]", calls: [read] },
      ],
    },
  });
  const { plan } = await system.result("solo");
  await until(() => system.heard.events.at(-1).type === "done");

  expect(system.model.requests[0].system).toContain("<plan>");
  expect(plan.map(({ description, status }) => `${description} ${status}`)).toEqual([
    "Look completed",
    "Fix failed",
    "Check pending",
  ]);
  const seen = system.heard.events.filter(({ type }) => type !== "text_delta");
  expect(seen.map(({ type, step = "" }) => type + step).join(" ")).toBe(
    "run_start text plan step_start1 turn_complete tool_start tool_end " +
      "text step_done1 step_start2 turn_complete tool_start tool_end error done",
  );
});

test("with requireFinal, only a call to final that stands alone ends the run", async () => {
  const system = await deploy({
    files: { a: "A" },
    agents: { solo: { requireFinal: true }, chatty: { requireFinal: true } },
    parts: { solo: [{ text: "I think so." }, calls(read, final("Too soon.")), calls(final("It was A."))] },
  });
  expect(await system.result("solo")).toMatchObject({
    status: "completed",
    text: "It was A.",
    turns: 3,
    actions: [],
  });
  expect(system.model.requests.at(-1).results[1].text).toContain("alone");
  expect(await system.result("chatty")).toMatchObject({
    error: { code: "INVALID_OUTPUT" },
    turns: 3,
    text: "Done.",
  });
});

test("structured output is checked, repaired a bounded number of times, and passed to a parent", async () => {
  const structuredOutput = { schema };
  const system = await deploy({
    agents: {
      lead: { canInvokeAgents: ["plain"] },
      plain: { structuredOutput },
      stubborn: { structuredOutput },
      ending: { structuredOutput, requireFinal: true },
    },
    parts: {
      lead: [calls(invoke("plain"))],
      plain: [
        { text: "A deploy." },
        { text: '{"cause":"luck"}' },
        { text: 'So:\n```json\n{"cause": "deploy"}\n```' },
      ],
      ending: [calls(final({ cause: "quota", more: 1 })), calls(final({ cause: "quota" }))],
    },
  });
  expect(await system.result("lead")).toMatchObject({
    text: '{"cause":"deploy"}',
    children: [{ output: { cause: "deploy" }, turns: 3 }],
  });
  expect(system.model.requests.at(-2).userTexts.join()).toMatch(/not JSON.*\/cause must be equal.*quota/s);
  expect(await system.result("ending")).toMatchObject({ output: { cause: "quota" }, turns: 2 });
  const stubborn = await system.result("stubborn");
  expect(stubborn).toMatchObject({ error: { code: "INVALID_OUTPUT" }, turns: 3 });
  expect(stubborn).not.toHaveProperty("output");
});

test("a child's question shows on the root, survives a restart and takes one answer", async () => {
  const system = await deploy({
    agents: { lead: { canInvokeAgents: ["solo"] }, solo: { tools: ["ask_user"] } },
    parts: { lead: [calls(invoke("solo"))], solo: [calls(ask)] },
  });
  await system.publish(dispatch("lead", "asking"));
  const [question] = (await system.waiting("asking")).questions;
  expect(question).toMatchObject({ agentID: "solo", text: "Which region?", options: ["eu", "us"] });
  await system.restart("operator", "hook-gate", "gateway");
  const answer = (text) => system.http("POST", `/v1/questions/${question.id}/answer`, { text });

  expect((await answer(" ")).status).toBe(400);
  expect((await answer("eu")).status).toBe(202);
  expect(await system.finished("asking")).toMatchObject({ text: "eu", questions: [] });
  expect((await answer("us")).status).toBe(409);
});

test("a question ends when it expires, when the run is steered or cancelled, and is not asked if blocked", async () => {
  const system = await deploy({
    settings: { approvals: { expireSeconds: 3 } },
    agents: {
      solo: { tools: ["ask_user"] },
      lead: { canInvokeAgents: ["solo"], blockedTools: ["ask_user"] },
    },
    parts: { lead: [calls(invoke("solo"))], solo: [calls(ask)] },
  });
  const expired = system.result("solo");
  for (const id of ["steer", "cancel"]) {
    await system.publish(dispatch("solo", id));
    await system.waiting(id);
    await system.http("POST", `/v1/runs/${id}/${id}`, {
      [id === "steer" ? "text" : "reason"]: "Never mind.",
    });
  }
  expect((await system.finished("steer")).text).toContain("wrote to you instead");
  expect((await system.finished("cancel")).error.message).toBe("Cancelled by admin: Never mind.");
  expect((await expired).text).toContain("Nobody answered");
  expect((await system.result("lead")).text).toContain("blockedTools");
});

test("a fork sees the conversation and an ad hoc child does not; neither has more tools", async () => {
  const spawn = (more) => call("spawn_agent", { task: "Dig.", ...more });
  const system = await deploy({
    model: "anthropic/claude-sonnet-5-5",
    files: { a: "A" },
    agents: { solo: { canSpawn: true, requireFinal: true, tools: ["read"] } },
    script: ({ userTexts, turn, results, tools }) => {
      if (userTexts.includes("Dig.")) return { text: `${results.length} of ${tools}` };
      const children = calls(
        spawn({ fork: true }),
        spawn({ name: "new", systemPrompt: "Be brief.", tools: [] }),
      );
      const answer = calls(final(results.map(({ text }) => text).join(" | ")));
      return [{ reasoning: "Hm.", calls: [read] }, children, answer][turn - 1];
    },
  });
  expect((await system.result("solo")).text).toBe("A | 1 of read,read_output | 0 of ");
});

test("a fallback model takes over for the rest of the run, without the first one's reasoning", async () => {
  const system = await deploy({
    model: "anthropic/claude-sonnet-5-5",
    files: { a: "A" },
    settings: { models: { fallback: "deepseek/deepseek-flash" } },
    script: ({ model, turn }) => {
      if (model.startsWith("claude") && turn > 1) return { fail: { status: 529, retryAfterSeconds: 600 } };
      return turn < 3 ? { reasoning: `Hm ${turn}.`, calls: [read] } : { text: model };
    },
  });
  expect(await system.result("solo")).toMatchObject({ text: "deepseek-flash", turns: 3 });
  expect(system.model.requests.map(({ model }) => model[0]).join("")).toBe("ccdd");
  expect(JSON.stringify(system.model.requests.at(-1).body).match(/Hm \d/g)).toEqual(["Hm 2"]);
});

test("steering reaches a grandchild once, and nobody else", async () => {
  const system = await deploy({
    agents: { top: { canInvokeAgents: ["mid"] }, mid: { canInvokeAgents: ["solo"] }, solo: {} },
    parts: {
      top: [calls(invoke("mid"))],
      mid: [calls(invoke("solo"))],
      solo: [calls(call("write", { path: "a", content: "" })), calls(read)],
    },
  });
  await system.publish(dispatch("top", "deep"));
  const [approval] = (await system.waiting("deep")).approvals;
  await system.http("POST", `/v1/runs/${approval.runId}/steer`, { text: "Carefully." });
  await until(() => system.heard.events.some(({ type }) => type === "steered"));
  await system.restart("operator");
  await system.approve(approval.id);
  await system.finished("deep");

  const heard = system.model.requests.map(
    ({ userTexts }) => userTexts.filter((text) => text === "Carefully.").length,
  );
  expect(heard).toEqual([0, 0, 0, 1, 1, 0, 0]);
});

test("an empty reply is no answer, and JSON is taken as it was written", async () => {
  const log = "saw [STEP 3 FAILED] in <plan>basic</plan>";
  const system = await deploy({
    agents: { solo: {}, typed: { structuredOutput: { schema: { type: "object" } } } },
    parts: {
      solo: [{ text: "Let me look.", calls: [read] }, { text: "" }, { text: "Found it." }],
      typed: [{ text: `<plan>\n1. Is p99 < 200 ms?\n</plan>\n[STEP 1 DONE]\n${JSON.stringify({ log })}` }],
    },
  });
  expect((await system.result("solo")).text).toBe("Found it.");
  expect(await system.result("typed")).toMatchObject({ output: { log }, turns: 1 });
});

test.each([
  { why: "the budget has no turn for it", budget: { maxTurns: 1 }, status: "completed" },
  { why: "its turn fails", budget: {}, status: "failed" },
])("late steering does not lose an answer when $why", async ({ budget, status }) => {
  const answer = held(calls(final("It was DNS.")));
  const system = await deploy({
    agents: { solo: { requireFinal: true } },
    parts: { solo: [answer, { fail: { status: 400 } }] },
  });
  await system.publish(dispatch("solo", "late", { budget }));
  await answer.reached;
  await system.http("POST", "/v1/runs/late/steer", { text: "Also…" });
  await until(() => system.heard.events.some(({ type }) => type === "steered"));
  answer.release();
  expect(await system.finished("late")).toMatchObject({
    status,
    text: expect.stringMatching(/^It was DNS\./),
  });
});

test.each(["anthropic/claude-sonnet-5-5", "openai/gpt-6.1-sol", "deepseek/deepseek-flash"])(
  "on %s, broken JSON in a call is an error that names the cause, and the retry works",
  async (model) => {
    const parts = { solo: [calls(call("read", '{"path": "a')), calls(read)] };
    const system = await deploy({ model, files: { a: "A" }, parts });
    expect((await system.result("solo")).text).toMatch(/^.*not valid JSON.* \| A$/s);
  },
);
