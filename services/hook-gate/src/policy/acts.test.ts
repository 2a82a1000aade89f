import { create } from "@bufbuild/protobuf";
import { AgentDefinitionSchema, Effect, Mode } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { authorityOf } from "./authority.ts";
import { judge } from "./judge.ts";

function verdictOn(tool, values, agent = {}) {
  const tools = [{ name: tool, inputSchema: '{"type":"object"}', effect: Effect.WORKSPACE }];
  const lineage = [create(AgentDefinitionSchema, { space: "ops", id: "solo", tools, ...agent })];
  const call = {
    tool,
    arguments: JSON.stringify(values),
    mode: Mode.AUTO,
    lineage: ["ops/solo"],
    requester: "nats",
  };
  const authority = authorityOf({ mode: Mode.AUTO, rules: [] }, call, { pinned: lineage, latest: lineage });
  return judge(authority, call, 0).verdict;
}

const blocking = (...blockedTools) => ({ blockedTools });
const confirming = (...patterns) => ({
  hooks: [{ tools: ["*"], check: { case: "confirmCommands", value: { patterns } } }],
});
const keeping = (path) => ({
  rules: [{ id: "keep", verdict: "deny", when: `commands.exists(c, c[0] == "rm" && "${path}" in c)` }],
});

test.each([
  ["rm", { path: "a" }, {}, "allow"],
  ["rm", { path: "a", recursive: true }, {}, "ask"],
  ["rm", { path: "a", recursive: true }, blocking("rm -rf"), "deny"],
  ["rm", { path: "-rf" }, blocking("rm -rf"), "allow"],
  ["rm", { path: "a; git push" }, blocking("git push"), "allow"],
  ["rm", { path: "a b" }, keeping("a b"), "deny"],
  ["rm", { path: "a" }, keeping("a b"), "allow"],
  ["chmod", { path: "a", mode: "777" }, {}, "ask"],
  ["chmod", { path: "a", mode: "a+rwx" }, {}, "ask"],
  ["chmod", { path: "a", mode: "u+x" }, {}, "allow"],
  ["mkdir", { path: "a" }, blocking("mkdir"), "deny"],
  ["git_commit", { message: "$(id)" }, blocking("git commit"), "deny"],
  ["git_commit", { message: "--amend" }, blocking("git commit --amend"), "allow"],
  ["git_commit", { message: "x" }, confirming("git commit"), "ask"],
  ["git_add", { paths: ["a", ".env"] }, blocking("git add .env"), "deny"],
  ["git_add", { paths: ["a"] }, blocking("git commit", "bash"), "allow"],
  ["git_log", {}, blocking("git"), "deny"],
])("%s %j under %j: %s", (tool, values, agent, verdict) => {
  expect(verdictOn(tool, values, agent)).toBe(verdict);
});
