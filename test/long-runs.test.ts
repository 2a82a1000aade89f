import { addresses, BatchSchema } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { until } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { call, calls, held, invoke } from "./support/model.ts";

const read = (path) => call("read", { path });
const numbered = (count, text) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${n}.txt`, text(n)]));
/** Reads one file a turn. A fold hides how many turns there have been, so it counts them itself. */
function reader(turns, more = () => ({})) {
  let turn = 0;
  return () =>
    ++turn < turns ? { calls: [read(`${turn}.txt`)], ...more(turn) } : { text: "Read them all." };
}

async function storedBytes(system, id) {
  const { store } = await system.as("operator");
  const sizes = [];
  for await (const { value } of store.oldestFirst(addresses.record("run", id), BatchSchema))
    sizes.push(JSON.stringify(value).length);
  return sizes.reduce((sum, size) => sum + size);
}

test.each(["anthropic/claude-sonnet-5-5", "openai/gpt-6.1-sol", "deepseek/deepseek-flash"])(
  "in 200 turns on %s each request extends the last except at a fold, and storage grows linearly",
  async (model) => {
    let script;
    const system = await deploy({
      model,
      files: numbered(200, (n) => `file ${n} ${"x".repeat(1000)}`),
      agents: { solo: { maxIterations: 300, window: 48, tools: ["read"] } },
      script: () => script(),
    });
    const thinking = (turn) => ({ reasoning: `Thought ${turn}.` });
    script = reader(100, thinking);
    await system.result("solo", "half");
    system.model.requests.length = 0;
    script = reader(200, thinking);
    expect(await system.result("solo", "whole")).toMatchObject({ status: "completed", turns: 200 });

    const bodies = system.model.requests.map(({ body }) => body);
    const prefixes = bodies.map(({ messages, input, system, instructions, tools }) =>
      JSON.stringify([tools, system ?? instructions, ...(messages ?? input)]).slice(0, -1),
    );
    const breaks = prefixes.filter((prefix, at) => at > 0 && !prefix.startsWith(prefixes[at - 1]));
    const folds = system.heard.events.filter(({ type, runId }) => type === "folded" && runId === "whole");
    expect(breaks.length).toBe(folds.length);
    expect(folds.length).toBeGreaterThan(5);
    expect(folds.length).toBeLessThan(20);
    expect(Math.max(...system.model.requests.map(({ results }) => results.length))).toBe(23);
    expect((await storedBytes(system, "whole")) / (await storedBytes(system, "half"))).toBeLessThan(2.4);
  },
);

test("a fold keeps the request, the steering and notes on what it took away", async () => {
  const gate = held({ calls: [read("0.txt")] });
  const replies = [gate];
  const rest = reader(12, (turn) => ({ text: `Lead ${turn}.` }));
  const system = await deploy({
    files: numbered(12, (n) => `clue ${n}`),
    agents: { solo: { window: 5 } },
    script: (conversation) => (replies.shift() ?? rest)(conversation),
  });
  await system.publish(dispatch("solo", "folded"));
  await gate.reached;
  await system.http("POST", "/v1/runs/folded/steer", { text: "Leave the database alone." });
  await until(() => system.heard.events.some(({ type }) => type === "steered"));
  gate.release();

  expect((await system.finished("folded")).status).toBe("completed");
  const { prompt, userTexts, results } = system.model.requests.at(-1);
  expect(prompt).toMatch(/^Go\./);
  expect(results.at(-1).text).toBe("clue 11");
  expect(userTexts.join()).toMatch(/clue 0.*Lead 1\..*clue 10.*Leave the database alone\./s);
  expect(userTexts.join().split("Leave the database").length).toBe(2);
});

test("the newest result is shortened with a note when it is larger than the room left", async () => {
  const system = await deploy({
    files: { big: `first ${"x".repeat(15_000)} last`, small: "whole" },
    agents: { solo: { tools: ["read"] } },
    settings: { models: { contextTokens: { scripted: 4000 } } },
    parts: { solo: [calls(read("big"), read("small"))] },
  });
  const { text } = await system.result("solo");
  expect(text).toMatch(/^first x+\n\[… \d+ of \d+ bytes left out …\]\nx+ last \| whole$/);
  expect(text.length).toBeLessThan(9000);
});

test("however much children return, the parent's window holds and each is heard", async () => {
  const system = await deploy({
    agents: { lead: { canInvokeAgents: ["talker"], tools: [] }, talker: { tools: [] } },
    settings: { models: { contextTokens: { scripted: 32_000 } } },
    parts: {
      lead: [calls(...Array.from({ length: 16 }, (_, n) => invoke("talker", `n${n}`))), { text: "Heard." }],
      talker: [({ prompt }) => ({ text: `${prompt} ${"x".repeat(20_000)} end` })],
    },
  });
  expect((await system.result("lead")).text).toBe("Heard.");
  const { results, body } = system.model.requests.at(-1);
  expect(results.map(({ text }) => text.replace(/ .* /s, " "))).toEqual(results.map((_, n) => `n${n} end`));
  expect(results).toHaveLength(16);
  expect(JSON.stringify(body).length / 3).toBeLessThan(32_000);
});

test("a request that the provider finds too long is folded and sent again", async () => {
  const next = reader(12);
  const tooLong = { status: 400, message: "This model's maximum context length is 8192 tokens." };
  const system = await deploy({
    files: numbered(12, (n) => `${n} ${"x".repeat(4000)}`),
    agents: { solo: { tools: ["read"] } },
    script: ({ body }) => (JSON.stringify(body).length > 30_000 ? { fail: tooLong } : next()),
  });
  expect(await system.result("solo")).toMatchObject({ status: "completed", turns: 12 });
  expect(system.model.requests).toHaveLength(13);
});

test.each([
  { what: "repeats one query", paths: ["0.txt"], turns: 6 },
  { what: "alternates two", paths: ["0.txt", "1.txt"], turns: 7 },
])("a model that $what is warned, and then stopped with its findings", async ({ paths, turns }) => {
  const system = await deploy({
    files: numbered(2, (n) => `clue ${n}`),
    script: ({ turn }) => calls(read(paths[turn % paths.length])),
  });
  expect(await system.result("solo")).toMatchObject({
    error: { code: "NO_PROGRESS" },
    turns,
    text: expect.stringContaining("clue 0"),
  });
  const warned = system.model.requests.map(({ userTexts }) => userTexts.join().includes("repeating"));
  expect(warned.indexOf(true)).toBe(turns - 3);
});

test("a model that polls a status which changes is left alone", async () => {
  const system = await deploy({
    settings: { mode: "auto" },
    script: ({ turn }) =>
      turn < 10 ? calls(call("bash", { command: "echo >> n; wc -l n" })) : { text: "Up." },
  });
  expect((await system.result("solo")).text).toBe("Up.");
  expect(system.model.requests.at(-1).userTexts).toEqual(["Go."]);
});

test("a long run is told when its last turn has come", async () => {
  const system = await deploy({
    files: numbered(7, String),
    agents: { solo: { maxIterations: 6 } },
    script: ({ turn, userTexts }) =>
      /last turn/.test(userTexts.at(-1)) ? { text: "So far." } : calls(read(`${turn}.txt`)),
  });
  expect(await system.result("solo")).toMatchObject({ turns: 6, text: "So far." });
});

test.each(["anthropic/claude-sonnet-5-5", "openai/gpt-6.1-sol", "ollama/scripted"])(
  "on %s, a turn that is interrupted at its second call is continued with all three paired",
  async (model) => {
    const system = await deploy({
      model,
      files: { a: "A" },
      parts: { solo: [calls(read("a"), call("write", { path: "b", content: "" }), read("b"))] },
    });
    await system.publish(dispatch("solo", "cut"));
    await system.waiting("cut");
    await system.http("POST", "/v1/runs/cut/cancel");
    await system.finished("cut");

    expect((await system.result("solo", "next", { followUp: "cut" })).status).toBe("completed");
    expect(system.model.requests.at(-1).results.map(({ tool }) => tool)).toEqual(["read", "write", "read"]);
  },
);

test("a run whose reply was cut off in a call can be followed up", async () => {
  const system = await deploy({ parts: { solo: [{ text: "Half", calls: [read("a")], stop: "length" }] } });
  await system.result("solo", "cut");
  expect((await system.result("solo", "next", { followUp: "cut" })).status).toBe("completed");
});

test("a run that is told to wait holds no worker, and is not asked again early", async () => {
  const asked = [];
  const system = await deploy({
    settings: { operator: { slots: 1 } },
    script: ({ prompt }) => {
      asked.push({ prompt, at: Date.now() });
      return asked.length === 1 ? { fail: { status: 429, retryAfterSeconds: 4 } } : { text: prompt };
    },
  });
  await system.publish(dispatch("solo", "throttled"));
  await until(() => system.heard.events.some(({ type }) => type === "parked"));
  expect((await system.get("throttled")).status).toBe("running");
  await system.result("solo", "other", { messages: [{ role: "user", content: "Other." }] });
  await system.restart("operator");

  expect((await system.finished("throttled")).text).toBe("Go.");
  expect(asked.map(({ prompt }) => prompt)).toEqual(["Go.", "Other.", "Go."]);
  expect(asked[2].at - asked[0].at).toBeGreaterThanOrEqual(4000);
});

test("in a follow-up, a fold keeps the new request whole, after the notes on the old one", async () => {
  let script = reader(3);
  const system = await deploy({
    files: numbered(9, String),
    agents: { solo: { window: 6 } },
    script: () => script(),
  });
  await system.result("solo", "first");
  script = reader(9);
  const content = `Do not. ${"x".repeat(40_000)}`;
  await system.result("solo", "second", { followUp: "first", messages: [{ role: "user", content }] });

  for (const { userTexts } of system.model.requests.slice(3)) {
    const [before, after] = userTexts.join().split(content);
    expect([before.includes("Go."), after.includes("Go.")]).toEqual([true, false]);
  }
});

test("a request that cannot be made shorter, or a wait that passes the deadline, fails at once", async () => {
  const replies = [{ fail: "overflow" }, { fail: { status: 429, retryAfterSeconds: 600 } }];
  const system = await deploy({ script: () => replies.shift() });
  expect((await system.result("solo")).error.code).toBe("MODEL_ERROR");
  expect((await system.result("solo", "late", { budget: { maxSeconds: 500 } })).error.message).toContain(
    "429",
  );
});
