import { create } from "@bufbuild/protobuf";
import { AgentDefinitionSchema, EFFECTS, Effect, MODES, ToolDefinitionSchema } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { authorityOf } from "./authority.ts";
import { judge } from "./judge.ts";

const tool = (fields) =>
  create(ToolDefinitionSchema, { name: "fix", inputSchema: '{"type":"object"}', named: true, ...fields });
const bash = tool({ name: "bash", effect: Effect.WORKSPACE, shellArgument: "command" });

const everybody = { spaces: ["*"], writers: ["*"] };

function verdictOn({
  granted = bash,
  latest = granted,
  mode = "auto",
  command,
  deployment = [],
  programs,
  ...parent
}) {
  const lineageWith = (offered) => [
    create(AgentDefinitionSchema, { space: "ops", id: "parent", ...parent }),
    create(AgentDefinitionSchema, { space: "ops", id: "caller", programs, tools: offered ? [offered] : [] }),
  ];
  const call = {
    tool: granted.name,
    arguments: JSON.stringify({ command }),
    mode: MODES[mode],
    lineage: ["ops/parent", "ops/caller"],
    requester: "nats",
  };
  const authority = authorityOf(
    { mode: MODES[mode], rules: deployment, resources: { prod: everybody }, code: everybody, grants: {} },
    call,
    {
      pinned: lineageWith(granted),
      latest: lineageWith(latest),
    },
  );
  const { verdict, rule } = judge(authority, call, 0);
  return `${verdict} ${rule}`;
}

test.each([
  ["read", "allow", "allow", "allow"],
  ["workspace", "record", "ask", "allow"],
  ["idempotent", "record", "ask", "allow"],
  ["reconcilable", "record", "ask", "ask"],
  ["irreversible", "record", "ask", "ask"],
  ["unclassified", "record", "ask", "ask"],
])("%s calls: %s in propose, %s in approve, %s in auto", (effect, ...verdicts) => {
  const modes = ["propose", "approve", "auto"];
  const granted = tool({ effect: EFFECTS[effect] });
  expect(modes.map((mode) => verdictOn({ granted, mode }))).toEqual(
    modes.map((mode, at) => `${verdicts[at]} mode:${mode}`),
  );
});

const hook = (check, tools = ["*"]) => ({ hooks: [{ tools, check }] });
const confirmFrom = (from, tools) => hook({ case: "confirmUser", value: { from } }, tools);
const pusher = tool({
  effect: Effect.WORKSPACE,
  kind: { case: "command", value: { script: "git push origin" } },
});

test.each([
  ["a shell read needs nobody", { mode: "propose", command: "cat a | wc -l" }, "allow mode:propose"],
  ["auto asks before a recursive delete", { command: "rm -r build" }, "ask mode:auto"],
  [
    "auto asks for an idempotent tool that was not named",
    { granted: tool({ effect: Effect.IDEMPOTENT, named: false }) },
    "ask mode:auto",
  ],
  ["a syntax error asks nobody", { mode: "approve", command: "echo 'open" }, "deny syntax"],
  [
    "an ancestor blocks a command",
    { command: "ls; git -C a push", blockedTools: ["git_push"] },
    "deny blockedTools:ops/parent",
  ],
  ["but not its mention", { command: "echo git push", blockedTools: ["git_push"] }, "allow mode:auto"],
  [
    "what might be blocked asks",
    { command: "$NEXT", blockedTools: ["git_push"] },
    "ask blockedTools:ops/parent",
  ],
  [
    "a blocked editor is not replaced by a shell",
    { command: "echo > a", blockedTools: ["write"] },
    "ask blockedTools:ops/parent",
  ],
  [
    "a command tool's script is blocked too",
    { granted: pusher, blockedTools: ["git push"] },
    "deny blockedTools:ops/parent",
  ],
  [
    "a restricted tool only reads",
    { granted: { ...bash, readsOnly: true }, command: "touch a" },
    "deny restricted",
  ],
  [
    "confirm asks even for a read",
    { granted: tool({ effect: Effect.READ, alwaysConfirm: true }) },
    "ask confirm",
  ],
  [
    "an ancestor's hook asks",
    { command: "touch a", ...confirmFrom(Effect.WORKSPACE) },
    "ask hook:ops/parent",
  ],
  ["not below its risk", { command: "ls", ...confirmFrom(Effect.WORKSPACE) }, "allow mode:auto"],
  ["nor for another tool", { command: "ls", ...confirmFrom(Effect.READ, ["write"]) }, "allow mode:auto"],
  [
    "a hook never loosens propose",
    { mode: "propose", command: "touch a", ...confirmFrom(Effect.READ) },
    "record mode:propose",
  ],
  [
    "a hook's pattern asks",
    { command: "cat a", ...hook({ case: "confirmCommands", value: { patterns: ["cat"] } }) },
    "ask hook:ops/parent",
  ],
  ["a hook that cannot be read denies", { command: "ls", ...hook(undefined) }, "deny hook:ops/parent"],
  ["a tool that was taken away is denied", { command: "ls", latest: null }, "deny tools"],
  [
    "a class that was raised applies",
    { granted: tool({ effect: Effect.READ }), latest: tool({ effect: Effect.IRREVERSIBLE }) },
    "ask mode:auto",
  ],
  [
    "a class that was lowered does not",
    { granted: tool({ effect: Effect.IRREVERSIBLE }), latest: tool({ effect: Effect.READ }) },
    "ask mode:auto",
  ],
])("%s", (_why, given, expected) => {
  expect(verdictOn(given)).toBe(expected);
});

const rule = (verdict, when = "true") => ({ id: verdict, verdict, when });
const npm = rule("allow", 'commands.all(c, c[0] == "npm")');
const asking = { mode: "approve", command: "npm test" };

test.each([
  ["the deployment allows what the mode would ask", { ...asking, deployment: [npm] }, "allow rule:allow"],
  [
    "but not another part of the command",
    { ...asking, command: "npm test; touch a", deployment: [npm] },
    "ask mode:approve",
  ],
  [
    "nor what cannot be read",
    { ...asking, command: 'eval "$X"', deployment: [rule("allow")] },
    "ask mode:approve",
  ],
  [
    "nor what an agent blocks",
    { ...asking, deployment: [npm], blockedTools: ["npm"] },
    "deny blockedTools:ops/parent",
  ],
  [
    "nor what a hook asks about",
    { ...asking, deployment: [npm], ...confirmFrom(Effect.READ) },
    "ask hook:ops/parent",
  ],
  ["nor anything in propose", { ...asking, mode: "propose", deployment: [npm] }, "record mode:propose"],
  ["an agent's rule cannot allow", { ...asking, rules: [npm] }, "ask mode:approve"],
  ["the strictest rule wins", { ...asking, deployment: [rule("deny"), npm, rule("ask")] }, "deny rule:deny"],
  [
    "an ancestor's rule binds a read",
    { command: "ls", rules: [rule("ask", 'agent == "caller"')] },
    "ask rule:ops/parent:ask",
  ],
  [
    "a rule that fails denies",
    { command: "ls", deployment: [rule("allow", "args.missing")] },
    "deny rule:allow",
  ],
  [
    "a space's program reads",
    { ...asking, command: "q depth -n a", programs: [{ name: "q", subcommands: ["depth"], valued: ["-n"] }] },
    "allow mode:approve",
  ],
  [
    "but cannot redefine a known one",
    { ...asking, command: "rm a", programs: [{ name: "rm", reads: true }] },
    "ask mode:approve",
  ],
  [
    "nor hide one that is blocked",
    { command: "q purge", blockedTools: ["q purge"], programs: [{ name: "q", subcommands: ["purge"] }] },
    "deny blockedTools:ops/parent",
  ],
  [
    "a space's wrapper is seen through",
    { command: "retry git push", blockedTools: ["git push"], programs: [{ name: "retry", wraps: true }] },
    "deny blockedTools:ops/parent",
  ],
])("%s", (_why, given, expected) => {
  expect(verdictOn(given)).toBe(expected);
});

test.each([
  ["code+workspace", {}, "allow mode:auto"],
  ["code+workspace", { blockedTools: ["bash"] }, "deny blockedTools:ops/parent"],
  ["code+workspace", { blockedTools: ["git push"] }, "ask blockedTools:ops/parent"],
  [
    "code+workspace",
    { hooks: [{ tools: ["*"], check: { case: "confirmCommands", value: {} } }] },
    "ask hook:ops/parent",
  ],
  ["code+prod", { blockedTools: ["git push"] }, "allow mode:auto"],
  ["code+prod", { deployment: [{ id: "no", when: 'resource == "prod"', verdict: "deny" }] }, "deny rule:no"],
  ["code", { deployment: [{ id: "no", when: 'resource == "prod"', verdict: "deny" }] }, "allow mode:auto"],
])("a tool in code that holds %s, under %j: %s", (resource, restrictions, verdict) => {
  expect(verdictOn({ granted: tool({ resource, effect: Effect.WORKSPACE }), ...restrictions })).toBe(verdict);
});
