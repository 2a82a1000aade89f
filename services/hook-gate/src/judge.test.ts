import { create } from "@bufbuild/protobuf";
import { AgentDefinitionSchema, EFFECTS, Effect, MODES, ToolDefinitionSchema } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { judge } from "./judge.ts";

const tool = (fields) =>
  create(ToolDefinitionSchema, { name: "fix", inputSchema: '{"type":"object"}', named: true, ...fields });
const bash = tool({ name: "bash", effect: Effect.WORKSPACE, shellArgument: "command" });

function verdictOn({ granted = bash, latest = granted, mode = "auto", command, ...parent }) {
  const agents = [{ id: "parent", ...parent }, { id: "caller" }].map((fields) =>
    create(AgentDefinitionSchema, { space: "ops", ...fields }),
  );
  const authority = {
    agents,
    tool: granted,
    latest: latest ?? undefined,
    mode: MODES[mode],
    modeFrom: "the deployment",
  };
  const { verdict, rule } = judge(authority, { tool: granted.name, arguments: JSON.stringify({ command }) });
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
