import { expect, test } from "vitest";
import {
  AgentBuilder,
  FollowupPromptBuilder,
  InitialPromptBuilder,
  LLMOutputHandler,
  testContext,
} from "./index.ts";

const user = { role: "user", content: "Go." };
const call = { id: "1", name: "read", arguments: { path: "a" } };
const result = { ...call, text: "secret", isError: false };
const said = (content, calls = []) => ({ content, reasoning: "", tool_calls: calls });
const assistant = { role: "assistant", content: "", tool_calls: [call] };
const toolMessage = (content) => ({ role: "tool", content, tool_call_id: "1", is_error: false });

const start = {
  ...{ run: {}, input: { text: "Go.", context: { file: "a" } }, system: "Base.", tools: [{ name: "read" }] },
  ...{ phase: "start", history: () => [user], calls: [], turns: [] },
};
const at = (phase, turn) => ({
  ...start,
  phase,
  history: () => [user, assistant],
  turn: { results: [], ...turn },
});
const VIEWS = {
  start,
  calling: at("replied", { response: said("", [call]) }),
  executed: at("executed", { response: said("", [call]), results: [result] }),
  answered: at("replied", { response: said("Hi."), answer: { text: "Hi." } }),
  structured: at("replied", { response: said("[1]"), answer: { text: "[1]", output: [1] } }),
  unaccepted: at("replied", { response: said("Hi.") }),
  final: at("executed", { response: said(""), answer: { text: "Over." } }),
  failed: { ...start, phase: "failed", failure: "Down." },
};

async function direct(options, view) {
  const { state, ...directive } = await new AgentBuilder({ name: "a", ...options }).advance(view);
  return directive;
}

test.each([
  ["start", { next: "ask" }],
  ["calling", { next: "execute" }],
  ["executed", { next: "ask" }],
  ["answered", { next: "done", output: "Hi.", text: "Hi." }],
  ["structured", { next: "done", output: [1], text: "[1]" }],
  ["unaccepted", { next: "ask" }],
  ["final", { next: "done", output: "Over.", text: "Over." }],
  ["failed", { next: "fail", reason: "Down." }],
])("the default builders leave all to the loop: %s", async (view, directive) => {
  expect(await direct({}, VIEWS[view])).toEqual(directive);
});

const handling = (outcome) => ({
  llmOutputHandler: Object.assign(new LLMOutputHandler(), { handle: () => outcome }),
});

test.each([
  [
    { type: "done", output: { a: 1 } },
    { next: "done", output: { a: 1 } },
  ],
  [
    { type: "execute_tools", calls: [] },
    { next: "execute", calls: [] },
  ],
  [
    { type: "retry", reason: "short" },
    { next: "ask", prompt: { note: "Try again. The reason: short" } },
  ],
  [
    { type: "fail", reason: "No." },
    { next: "fail", reason: "No." },
  ],
  [{ type: "execute_tools" }, { next: "fail", reason: expect.stringContaining("must be a list") }],
  [undefined, { next: "fail", reason: expect.stringContaining("The handler must return a type") }],
])("follows the outcome %j", async (outcome, directive) => {
  expect(await direct(handling(outcome), VIEWS.calling)).toEqual(directive);
});

test("a failure is retried once, and again after a reply", async () => {
  const program = new AgentBuilder({
    name: "a",
    llmOutputHandler: new LLMOutputHandler({ onFailure: "retry" }),
  });
  const first = await program.advance(VIEWS.failed);
  const second = await program.advance({ ...VIEWS.failed, state: first.state });
  const { state } = await program.advance({ ...VIEWS.calling, state: first.state });
  const later = await program.advance({ ...VIEWS.failed, state });
  expect([first.next, second.next, later.next]).toEqual(["ask", "fail", "ask"]);
});

test.each([
  [
    "start",
    { beforePrompt: (_, prompt) => ({ ...prompt, tools: [] }) },
    { next: "ask", prompt: { tools: [] } },
  ],
  [
    "executed",
    { beforePrompt: (_, { messages }) => void messages.unshift({ role: "system", content: "New." }) },
    { next: "ask", prompt: { system: "New." } },
  ],
  [
    "answered",
    { afterReply: (_, reply) => ({ ...reply, content: "Ho." }) },
    { next: "done", output: "Ho.", text: "Ho." },
  ],
  ["calling", { beforeCalls: (_, calls) => void calls.pop() }, { next: "execute", calls: [] }],
  [
    "executed",
    { afterResults: (_, results) => results.map((one) => ({ ...one, text: "***" })) },
    { next: "ask", prompt: { messages: [user, assistant, toolMessage("***")] } },
  ],
  ["final", { beforeOutput: (_, text) => ({ text }) }, { next: "done", output: { text: "Over." } }],
  [
    "start",
    { beforePrompt: () => ({ messages: ["Hi."] }) },
    { next: "fail", reason: expect.stringContaining("messages must be") },
  ],
])("a processor acts at %s (%#)", async (view, processor, directive) => {
  expect(await direct({ processors: [processor] }, VIEWS[view])).toEqual(directive);
});

test("a retry after a failure does not add the last results again", async () => {
  const history = [user, assistant, toolMessage("secret")];
  const view = { ...VIEWS.executed, phase: "failed", history: () => history };
  const llmOutputHandler = new LLMOutputHandler({ onFailure: "retry" });
  const processors = [{ beforePrompt: (_, { messages }) => ({ messages: messages.slice(1) }) }];
  expect((await direct({ llmOutputHandler, processors }, view)).prompt.messages).toEqual(history.slice(1));
});

test("a builder's read is a call, whose result is added to the request", async () => {
  const options = { initialPrompt: new InitialPromptBuilder({ includeFileContent: true }) };
  expect(await direct(options, start)).toEqual({
    next: "call",
    calls: [{ name: "read", arguments: { path: "a" } }],
  });
  expect((await direct(options, { ...start, calls: [result] })).prompt).toEqual({
    note: expect.stringContaining("The file a:\nsecret"),
  });
});

test("the first prompt holds the files that the request names, and the tree", async () => {
  const ctx = testContext({ files: { "src/a.ts": "one", "b.md": "two" }, tools: { tree: "src/" } });
  const builder = new InitialPromptBuilder({
    system: "Sum up.",
    includeFileContent: true,
    includeCodemap: true,
  });
  const text = "Compare `src/a.ts:12`, example.com and b.md.";
  expect((await builder.build(ctx, { text })).messages.map(({ content }) => content)).toEqual([
    "Sum up.",
    text,
    expect.stringContaining("The workspace:\nsrc/\n\nThe file src/a.ts:\none\n\nThe file b.md:\ntwo"),
  ]);
  expect(ctx.calls.filter(({ isError }) => isError)).toMatchObject([{ arguments: { path: "example.com" } }]);
  await expect(builder.build(ctx, { text, file: "gone" })).rejects.toThrow("gone does not exist");
  await expect(builder.build(testContext({ tools: { tree: "" } }), { text })).rejects.toThrow("read: Denied");
});

test.each([
  [{}, said("Hi."), { type: "done", output: "Hi." }],
  [{ onText: "continue" }, said("Hi."), { type: "retry" }],
  [{ onText: "fail" }, said("Hi."), { type: "fail" }],
  [{}, said("", [call]), { type: "execute_tools", calls: [call] }],
  [{ onToolCall: "return" }, said("", [call]), { type: "done", output: [call] }],
  [{ onToolCall: "fail" }, said("", [call]), { type: "fail" }],
  [{ onToolCall: "fail" }, said("", [{ name: "final" }]), { type: "execute_tools" }],
])("the handler with %j (%#)", async (options, reply, outcome) => {
  expect(await new LLMOutputHandler(options).handle(testContext(), reply)).toMatchObject(outcome);
});

const history = [user, assistant, toolMessage("old"), user, assistant];

test.each([
  [{ maxHistoryTurns: 2 }, [...history, toolMessage("secret")]],
  [{ maxHistoryTurns: 9 }, [...history, toolMessage("secret")]],
  [{ maxHistoryTurns: 1 }, [user, user, assistant, toolMessage("secret")]],
  [{ includeLastToolResult: false }, [...history, toolMessage(expect.stringContaining("not shown"))]],
])("the follow-up with %j", async (options, messages) => {
  expect(await new FollowupPromptBuilder(options).build(testContext(), history, [result])).toEqual({
    messages,
  });
});

test("the declaration holds the system prompt, the limits and what the handler needs", () => {
  const { id, declaration } = new AgentBuilder({
    name: "Log Digest",
    initialPrompt: new InitialPromptBuilder({ system: "Read." }),
    llmOutputHandler: new LLMOutputHandler({ onText: "continue" }),
    limits: { maxIterations: 5 },
  });
  expect(id).toBe("log-digest");
  expect(declaration).toEqual({
    frontMatter: { id, name: "Log Digest", maxIterations: 5, requireFinal: true },
    prompt: "Read.",
  });
});

test.each([
  [() => new AgentBuilder({}), "name must be a string"],
  [() => new AgentBuilder({ name: "!" }), "gives no id"],
  [() => new AgentBuilder({ name: "a", initialPrompt: {} }), "an instance of InitialPromptBuilder"],
  [() => new AgentBuilder({ name: "a", processors: [{ beforeCall() {} }] }), '"beforeCall" is unknown'],
  [() => new LLMOutputHandler({ onText: "stop" }), 'onText must be "return" or "continue" or "fail"'],
  [() => new FollowupPromptBuilder({ maxHistoryTurns: 0 }), "maxHistoryTurns must be a whole number"],
])("refuses bad options (%#)", (make, message) => {
  expect(make).toThrow(message);
});

test.each(["answered", "final"])("a steer is heard while turns remain: %s", async (view) => {
  const next = async (turnsLeft) =>
    (await direct({}, { ...VIEWS[view], steered: true, run: { turnsLeft } })).next;
  expect([await next(1), await next(0)]).toEqual(["ask", "done"]);
});

test.each([
  [{ processors: [{ afterResults: (_, all) => all.map((one) => ({ ...one, text: "***" })) }] }, "***"],
  [{ followupPrompt: new FollowupPromptBuilder({ includeLastToolResult: false }) }, "not shown"],
])("a follow-up masks the results that a cancelled run left (%#)", async (options, text) => {
  const view = { ...start, history: () => [user, assistant, toolMessage("secret"), user] };
  const { prompt } = await direct(options, view);
  expect(prompt.messages.slice(1)).toEqual([
    user,
    assistant,
    toolMessage(expect.stringContaining(text)),
    user,
  ]);
});

test("a tree that is cut still goes into the first prompt", async () => {
  const ctx = testContext({ tools: { tree: "a\n[… 9 of 20000 bytes left out …]\nz" } });
  await expect(ctx.files.tree()).rejects.toThrow("too long");
  const { messages } = await new InitialPromptBuilder({ includeCodemap: true }).build(ctx, { text: "Go." });
  expect(messages.at(-1).content).toContain("left out");
});
