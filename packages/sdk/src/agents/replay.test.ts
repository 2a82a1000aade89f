import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { replay } from "./replay.ts";

const viewOf = (calls) => ({
  ...{ run: {}, input: { text: "", context: {} }, system: "", tools: [], history: () => [], turns: [] },
  calls,
});
const report = (name, args, text, isError = false) => ({ id: "", name, arguments: args, text, isError });
const advance = (code, calls = []) =>
  replay(viewOf(calls), async (ctx) => ({ next: "done", output: await code(ctx) }));

/** Answers each call with its path and its place in the journal. */
async function play(code) {
  const [journal, rounds] = [[], []];
  for (;;) {
    const directive = await advance(code, journal);
    if (directive.next !== "call") return { rounds, output: directive.output };
    rounds.push(directive.calls.map((call) => call.arguments.path).join());
    for (const call of directive.calls)
      journal.push(report(call.name, call.arguments, `${call.arguments.path}${journal.length}`));
  }
}

test.each([
  {
    why: "calls in turn",
    code: async ({ files }) => [await files.read("a"), await files.read("b")],
    expected: { rounds: ["a", "b"], output: ["a0", "b1"] },
  },
  {
    why: "calls together",
    code: ({ files }) => Promise.all([files.read("a").then(files.read), files.read("b")]),
    expected: { rounds: ["a,b", "a0"], output: ["a02", "b1"] },
  },
  {
    why: "the same call twice",
    code: async ({ files }) => [await files.read("a"), await files.read("a")],
    expected: { rounds: ["a", "a"], output: ["a0", "a1"] },
  },
  {
    why: "a timer of the code's own",
    code: async ({ files }) => [await sleep(5).then(() => files.read("a")), await sleep(5, "slept")],
    expected: { rounds: ["a"], output: ["a0", "slept"] },
  },
  {
    why: "a call that nothing awaits",
    code: ({ files }) => files.read("a") && "early",
    expected: { rounds: ["a"], output: "early" },
  },
])("replays $why", async ({ code, expected }) => {
  expect(await play(code)).toEqual(expected);
});

test("matches calls whatever their order, or that of their keys", async () => {
  const journal = [report("t", { y: 2, x: 1 }, "second"), report("t", {}, "first")];
  const code = async ({ tools }) => [
    (await tools.call("t")).text,
    (await tools.call("t", { x: 1, y: 2, z: undefined })).text,
  ];
  expect((await advance(code, journal)).output).toEqual(["first", "second"]);
});

test("waits for a slow branch to ask again for what it asked before", async () => {
  const code = ({ files }) => Promise.all([files.read("new"), sleep(20).then(() => files.read("old"))]);
  expect(await advance(code, [report("read", { path: "old" }, "")])).toEqual({
    next: "call",
    calls: [{ name: "read", arguments: { path: "new" } }],
  });
});

test("code that is not deterministic fails, and does not repeat its effect", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const directive = advance(
    ({ tools }) => tools.call("page", { at: 2 }),
    [report("page", { at: 1 }, "sent")],
  );
  await vi.runAllTimersAsync();
  expect(await directive).toEqual({
    next: "fail",
    reason: expect.stringContaining(
      'not deterministic: it asked for page {"at":2}, and not again for page {"at":1}',
    ),
  });
});

test("abandoned code adds no call, and leaves no rejection unhandled", async () => {
  const code = async ({ files }) => {
    const denied = files.read("denied");
    await Promise.all([files.read("a"), sleep(5).then(() => files.read("late"))]);
    return denied;
  };
  const directive = await advance(code, [report("read", { path: "denied" }, "No.", true)]);
  await sleep(20);
  expect(directive.calls).toEqual([{ name: "read", arguments: { path: "a" } }]);
});

test("an error is thrown by a read, and reported by tools.call", async () => {
  const journal = [report("read", { path: "a" }, "Denied.", true)];
  expect(await advance(({ files }) => files.read("a"), journal)).toEqual({
    next: "fail",
    reason: "read: Denied.",
  });
  expect((await advance(({ tools }) => tools.call("read", { path: "a" }), journal)).output).toEqual(
    journal[0],
  );
});

const child = { name: "n", systemPrompt: "s", tools: ["read"] };

test.each([
  ["read", (ctx) => ctx.files.read("a", { start: 2 }), { path: "a", start: 2 }],
  ["listdir", (ctx) => ctx.files.list(), {}],
  ["tree", (ctx) => ctx.files.tree("a", { depth: 1 }), { path: "a", depth: 1 }],
  ["glob", (ctx) => ctx.files.glob("*"), { pattern: "*" }],
  ["grep", (ctx) => ctx.files.grep("x", "a"), { pattern: "x", path: "a" }],
  ["git_status", (ctx) => ctx.git.status(), {}],
  ["git_diff", (ctx) => ctx.git.diff({ staged: true }), { staged: true }],
  ["git_log", (ctx) => ctx.git.log({ count: 1 }), { count: 1 }],
  ["git_show", (ctx) => ctx.git.show("HEAD"), { ref: "HEAD" }],
  ["git_blame", (ctx) => ctx.git.blame("a"), { path: "a" }],
  ["spawn_agent", (ctx) => ctx.spawn(child).execute("t"), { ...child, task: "t" }],
  ["invoke_agent", (ctx) => ctx.invoke("a", "t"), { agent: "a", task: "t" }],
  ["ask_user", (ctx) => ctx.ask("q"), { question: "q" }],
])("reaches %s as a call", async (name, code, args) => {
  expect(await advance(code)).toStrictEqual({ next: "call", calls: [{ name, arguments: args }] });
});
