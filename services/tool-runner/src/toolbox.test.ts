import { Effect } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { builtinTools } from "./toolbox.ts";
import { fixture, refused, success } from "./tools/fixture.ts";

test("declares each built-in with its class and required parameters", () => {
  const rows = builtinTools.map((t) => [
    t.name,
    t.effect,
    t.shellArgument,
    JSON.parse(t.inputSchema).required,
  ]);
  expect(rows.length).toBeGreaterThanOrEqual(22);
  expect(rows.slice(0, 7)).toEqual([
    ["read", Effect.READ, "", ["path"]],
    ["write", Effect.WORKSPACE, "", ["path", "content"]],
    ["edit", Effect.WORKSPACE, "", ["path"]],
    ["listdir", Effect.READ, "", undefined],
    ["glob", Effect.READ, "", ["pattern"]],
    ["grep", Effect.READ, "", ["pattern"]],
    ["bash", Effect.WORKSPACE, "command", ["command"]],
  ]);
});

test.each([
  ["constructor", "{}", "There is no tool"],
  ["read", "{", "not valid JSON"],
  ["read", "null", "one JSON object"],
  ["read", "", "path:"],
  ["read", '{"path":"a","offset":1}', "offset"],
  ["read", '{"path":"a\\u0000"}', "NUL"],
  ["grep", '{"pattern":"\\u0000"}', "NUL"],
  ["bash", '{"command":"a\\u0000"}', "NUL"],
])("refuses %s %s", async (tool, text, phrase) => {
  expect(await fixture().call(tool, {}, { arguments: text })).toEqual(refused(phrase));
});

test.each([
  { extra: { effect: Effect.READ }, phrase: "may only read" },
  { extra: { signal: AbortSignal.abort() }, phrase: "cancelled" },
])("writes nothing when the call $phrase", async ({ extra, phrase }) => {
  const { call, bytes } = fixture({ a: "old" });
  expect(await call("write", { path: "a", content: "new" }, extra)).toEqual(refused(phrase));
  expect(bytes("a").toString()).toBe("old");
});

test.each([
  { why: "missing", program: () => Promise.reject(new Error("Install it.")), phrase: "Install it." },
  { why: "gone", program: async () => "/nonexistent/program", phrase: "/nonexistent/program" },
])("with programs $why, only their tools refuse", async ({ program, phrase }) => {
  const { call } = fixture({ a: "text" }, { program });
  expect(await call("bash", { command: "true" })).toEqual(refused(phrase));
  expect(await call("grep", { pattern: "t" })).toEqual(refused(phrase));
  expect(await call("read", { path: "a" })).toEqual(success("text"));
  expect(await call("glob", { pattern: "*" })).toEqual(success("a\n"));
});
