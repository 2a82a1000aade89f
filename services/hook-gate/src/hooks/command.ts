import { create } from "@bufbuild/protobuf";
import type { ServiceContext } from "@watchbill/platform";
import { CommandSchema, Effect, type Outcome, Purpose, parseArguments } from "@watchbill/protocol";
import { type Case, runPermit } from "../execution.ts";
import { type Bound, bound } from "./bound.ts";
import { type Objection, objection } from "./objection.ts";

/** Hooks written for Claude Code look for these names. */
const CLAUDE_NAMES: Record<string, string> = {
  ...{ read: "Read", write: "Write", edit: "Edit", listdir: "LS" },
  ...{ glob: "Glob", grep: "Grep", bash: "Bash", invoke_agent: "Task" },
};

function variablesFor({ call }: Case, outcome: Outcome | undefined): Record<string, string> {
  const { values } = parseArguments(call.arguments);
  const event = {
    hook_event_name: outcome ? "PostToolUse" : "PreToolUse",
    cwd: "/workspace",
    tool_name: CLAUDE_NAMES[call.tool] ?? call.tool,
    tool_input: { ...values, file_path: values.path, old_string: values.oldText, new_string: values.newText },
    tool_response: outcome?.text,
  };
  return {
    TOOL_NAME: call.tool,
    // Written afresh, so that the hook cannot read an escape or a repeated key differently from the tool.
    TOOL_INPUT: JSON.stringify(values),
    TOOL_OUTPUT: outcome?.text.replaceAll("\0", "") ?? "",
    CLAUDE_PROJECT_DIR: "/workspace",
    HOOK_EVENT: JSON.stringify(event),
  };
}

/** Real hooks often block by what they print, and exit 0. The JSON may stand among other lines. */
function printedBlock(text: string): string | undefined {
  for (const candidate of [text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1), ...text.split("\n")]) {
    const said = parseArguments(candidate).values;
    const { permissionDecision, permissionDecisionReason } = Object(said.hookSpecificOutput);
    const blocks = said.block === true || said.decision === "block" || said.continue === false;
    if (blocks || permissionDecision === "deny" || permissionDecision === "ask") {
      return String(said.message ?? said.reason ?? permissionDecisionReason ?? "");
    }
  }
  // Such as a message with an unescaped quotation mark in it.
  return /"block"\s*:\s*true/.test(text) ? text : undefined;
}

async function run(
  context: ServiceContext,
  judged: Case,
  { agent, check }: Bound<"command">,
  given: Given,
): Promise<string | undefined> {
  const { text, isError, sizeBytes } = await runPermit(context, judged, {
    callId: `${judged.call.id}#${given.name}`,
    tool: "hook",
    arguments: JSON.stringify(given.variables),
    command: create(CommandSchema, {
      script: `exec <<<"$HOOK_EVENT"\n${check.script}`,
      timeoutSeconds: check.timeoutSeconds,
      parameters: Object.keys(given.variables).map((name) => ({ name, variable: name })),
    }),
    // Nobody approves a hook, so it gets the workspace read-only.
    effect: Effect.READ,
    purpose: Purpose.START,
    bundle: agent.bundle,
  });
  if (isError) return text;
  return (
    printedBlock(text) ?? (sizeBytes ? "The hook printed too much for its answer to be read." : undefined)
  );
}

interface Given {
  name: string;
  variables: Record<string, string>;
}

/** Runs the hooks that come before a call, or with its outcome those that come after. One that fails blocks. */
export async function checkCommands(
  context: ServiceContext,
  judged: Case,
  outcome?: Outcome,
): Promise<Objection | undefined> {
  const after = outcome !== undefined;
  const hooks = bound(judged.authority.agents, judged.call.tool, "command").filter(
    ({ check }) => check.after === after,
  );
  for (const [index, one] of hooks.entries()) {
    const name = `${after ? "after" : "before"}-${index}`;
    const said = await run(context, judged, one, { name, variables: variablesFor(judged, outcome) });
    if (said !== undefined)
      return objection(one.agent, said.trim() || one.hook.message || "A hook blocked it.");
  }
  return undefined;
}
