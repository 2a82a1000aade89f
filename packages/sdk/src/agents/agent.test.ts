import { expect, test } from "vitest";
import { agent, final, react } from "./index.ts";

const base = {
  id: "a",
  version: "1",
  init: () => 0,
  step: (state) => ({ state, done: true }),
  output: (state) => state,
};
const viewOf = (more) => ({
  ...{ run: {}, input: { text: "Go.", context: { file: "f" } }, system: "Base.", history: () => [] },
  ...{ tools: [{ name: "read" }, { name: "final" }], phase: "start", calls: [], turns: [], ...more },
});
const turn = (answer) => ({ response: { content: "", reasoning: "", tool_calls: [] }, results: [], answer });
const page = { name: "page", run() {} };

/** Consults an agent from the checkpoint that follows its `init`. */
async function begun(options) {
  const program = agent({ ...base, ...options });
  const { state } = await program.advance(viewOf());
  return (more) => program.advance(viewOf({ state, ...more }));
}

test.each([
  [{ model: "model", mode: react().mode }, {}],
  [
    { model: "haiku", mode: "propose", canSpawn: true },
    { model: "haiku", mode: "propose", canSpawn: true },
  ],
  [{ tools: { read: true, page, final } }, { tools: ["read", "page"], requireFinal: true }],
  [{ tools: ["read", page] }, { tools: ["read", "page"] }],
  [
    { tools: { final }, requireFinal: false },
    { tools: [], requireFinal: true },
  ],
  [{ maxTurns: 9, limits: { maxIterations: 4 } }, { maxIterations: 4 }],
  [
    { maxRunMicroUsd: 250_000, budget: { maxCostUsd: 1, maxRuns: 2 } },
    { budget: { maxCostUsd: 0.25, maxRuns: 2 } },
  ],
  [{ limits: { maxRunMicroUsd: 250_000 }, budget: { maxCostUsd: 0.1 } }, { budget: { maxCostUsd: 0.1 } }],
])("declares %j", (options, frontMatter) => {
  expect(agent({ ...base, ...options }).declaration.frontMatter).toStrictEqual({ id: "a", ...frontMatter });
});

test("exposes only the tools that it defines", () => {
  expect(agent({ ...base, tools: { read: true, page, final } }).tools).toEqual({ page });
});

test.each([
  [{ id: "Not Kebab" }, "id must be in kebab-case"],
  [{ version: undefined }, "version must be a string"],
  [{ step: undefined }, "step must be a function"],
  [{ maxturns: 3 }, '"maxturns" is unknown'],
  [{ limits: { maxCost: 3 } }, 'limits: "maxCost" is unknown'],
  [{ maxTurns: Infinity }, "maxTurns must be a whole number above 0"],
  [{ mode: "yolo" }, 'mode must be "propose" or "approve" or "auto"'],
  [{ tools: { other: page } }, 'is named "page"'],
  [{ tools: { read: false } }, "has no run function"],
  [{ tools: ["page", page] }, "is listed twice"],
  [{ tools: [{ name: "final", run() {} }] }, "is the loop's own"],
])("refuses %j", (options, message) => {
  expect(() => agent({ ...base, ...options })).toThrow(message);
});

const cycle = [];
cycle.push(cycle);

test.each([
  [{ state: { at: [new Date()] }, done: false }, "state.at[0] is a Date, which is not JSON"],
  [{ state: Number.NaN, done: false }, "state is NaN"],
  [{ state: { f() {} }, done: false }, "state.f is a function"],
  [{ state: cycle, done: false }, "state[0] contains itself"],
  [{ state: 1 }, "step must return {state, done}"],
  [undefined, "step must return {state, done}"],
])("a step fails for what it returns (%#)", async (returned, message) => {
  const advance = await begun({ step: () => returned });
  expect(await advance()).toEqual({ next: "fail", reason: expect.stringContaining(message) });
});

test("a commit goes out with its step's checkpoint", async () => {
  const advance = await begun({
    init: (input) => [input.file],
    async step(state, ctx) {
      await ctx.commit("paged");
      state.push((await ctx.tools.call("page")).text);
      return { state, done: true };
    },
  });
  expect(await advance()).toEqual({ next: "call", calls: [{ name: "page", arguments: {} }] });
  const done = await advance({ calls: [{ name: "page", arguments: {}, text: "sent" }] });
  expect(done).toMatchObject({ next: "done", output: ["f", "sent"], commits: ["paged"] });
});

test("react takes turns until final", async () => {
  const advance = await begun(react({ system: "Fix it.", tools: ["read"], window: 8 }));
  const prompt = { tools: ["read", "final"], window: 8 };
  const system = "Base.\n\n<instructions>\nFix it.\n</instructions>";
  expect(await advance()).toEqual({ next: "ask", prompt: { ...prompt, system } });
  expect(await advance({ phase: "replied" })).toEqual({ next: "execute" });
  const { next, state } = await advance({ system, phase: "executed", turns: [turn()] });
  expect(next).toBe("again");
  expect(await advance({ system, state, phase: "executed" })).toEqual({ next: "ask", prompt });
  const done = await advance({ state, phase: "executed", turns: [turn({ text: "Fixed." })] });
  expect(done).toMatchObject({ next: "done", output: "Fixed.", text: "Fixed." });
});

const steered = {
  steered: true,
  run: { turnsLeft: 1 },
  phase: "executed",
  turns: [turn({ text: "First." })],
};

test("react goes on for a steer that comes with final, while turns remain", async () => {
  const advance = await begun(react());
  expect((await advance(steered)).next).toBe("again");
  expect(await advance({ ...steered, run: { turnsLeft: 0 } })).toMatchObject({
    next: "done",
    output: "First.",
  });
});

test("a steer neither takes back an answer that was acted on, nor lets a withheld one return", async () => {
  const advance = await begun({
    async step(_, ctx) {
      let answer;
      while (!answer) ({ answer } = await ctx.turn());
      await ctx.tools.call("page");
      return { state: answer.text, done: true };
    },
  });
  const calls = [{ name: "page", arguments: {}, text: "sent" }];
  expect(await advance({ ...steered, calls })).toMatchObject({ next: "done", output: "First." });
  const { state } = await advance(steered);
  expect((await advance({ ...steered, state, turns: [] })).next).toBe("ask");
  expect((await advance({ state, calls, turns: [turn({ text: "Second." })] })).output).toBe("Second.");
});

test.each([
  [react({ tools: ["raed"] }), {}, 'the agent has no tool "raed"'],
  [{ ...react(), tools: [] }, { tools: [] }, "ends only through final"],
  [react(), { phase: "failed", failure: "Overloaded." }, "Overloaded."],
])("react fails clearly (%#)", async (options, view, message) => {
  expect(await (await begun(options))(view)).toEqual({
    next: "fail",
    reason: expect.stringContaining(message),
  });
});
