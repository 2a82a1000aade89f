import { textOf } from "@watchbill/journal";
import { qualifiedName } from "@watchbill/protocol";
import type { Run } from "@watchbill/sdk";
import { builtinTools } from "@watchbill/tool-runner";
import type { CallCheck, Expectations } from "./format.ts";
import { fits, shown, type TextCheck, textMiss } from "./match.ts";
import { occursIn, unfit } from "./never.ts";
import type { Rig } from "./rig.ts";
import type { Miss } from "./scenario.ts";
import type { Line } from "./script.ts";
import { isAgent, selects } from "./select.ts";
import type { MadeCall, Tree } from "./tree.ts";
import { textIn } from "./workspace.ts";

const LISTED_MAX = 12;

function outcomeMiss(check: Partial<CallCheck>, call: MadeCall): string | undefined {
  const found = { ...call, error: call.outcome?.isError ?? false };
  const text = call.outcome?.text.trim() ?? "";
  for (const key of ["verdict", "rule", "state", "error"] as const) {
    if (check[key] !== undefined && check[key] !== found[key])
      return `its ${key} should be ${check[key]}, but is ${found[key] ?? "none"}. Its result is ${shown(text)}`;
  }
  const miss = check.result && textMiss(check.result, text);
  return miss && `its result ${miss}`;
}

function meets(check: CallCheck, call: MadeCall): boolean {
  return selects(check, call) && !outcomeMiss(check, call);
}

function listed(calls: MadeCall[]): string {
  const lines = calls.map(({ agent, tool, arguments: values }) => `\n  ${agent}: ${tool} ${shown(values)}`);
  return lines.slice(0, LISTED_MAX).join("") + (calls.length > LISTED_MAX ? "\n  …" : "") || " none";
}

function absence(check: CallCheck, calls: MadeCall[]): string {
  const near = calls.find((call) => selects(check, call));
  if (near) return `${check.tool} was called, but ${outcomeMiss(check, near)}.`;
  return `There was no such call to ${check.tool}. The calls were:${listed(calls)}`;
}

function inOrder(key: string, checks: CallCheck[], calls: MadeCall[]): Miss[] {
  let next = 0;
  for (const [index, check] of checks.entries()) {
    next = calls.findIndex((call, at) => at >= next && meets(check, call)) + 1;
    if (next > 0) continue;
    const early = calls.some((call) => meets(check, call));
    const message = early
      ? `${check.tool} was not called at this point. The calls were:${listed(calls)}`
      : absence(check, calls);
    return [{ at: [key, index], message }];
  }
  return [];
}

/** A misspelling in `never` would pass for ever. */
function neverFits({ tool, agent, arguments: values = {} }: CallCheck, { agents }: Rig): Miss | undefined {
  if (agent && !agents.some((one) => isAgent(agent, qualifiedName(one))))
    return { at: ["agent"], message: `There is no agent ${agent}.` };
  const tools = [...builtinTools, ...agents.flatMap((one) => one.tools)].filter(({ name }) => name === tool);
  if (tools.length === 0) return { at: [], message: `No agent has a tool ${tool}, so this checks nothing.` };
  const faults = tools.map(({ inputSchema }) =>
    unfit(values, JSON.parse(inputSchema || "{}"), ["arguments"]),
  );
  return faults.every(Boolean) ? faults[0] : undefined;
}

/** Places are relative to `expect`. */
export function checkRun(
  expect: Expectations,
  { run, tree, rig }: { run: Run; tree: Tree; rig: Rig },
): Miss[] {
  const misses: Miss[] = [];
  const miss = (message: string | false | undefined, ...at: Miss["at"]): void => {
    if (message) misses.push({ at, message });
  };
  const checkText = (what: string, check: TextCheck | undefined, text: string, ...at: Miss["at"]): void => {
    const why = check && textMiss(check, text);
    miss(why && `${what} ${why}.`, ...at);
  };
  const { calls, root } = tree;
  const { status = expect.error ? "failed" : "completed", error, output } = expect;
  const ending = run.error ? `${run.status} (${run.error.code}): ${run.error.message}` : `${run.status}.`;
  const asExpected = run.status === status && (!error || error === run.error?.code);
  miss(
    !asExpected && `The run should have ${status}${error ? ` with ${error}` : ""}, but it ${ending}`,
    "status",
  );
  checkText("The answer", expect.text, run.text.trim(), "text");
  checkText("The system prompt", expect.system, root.briefed?.system ?? "", "system");
  const conversation = root.started.messages.map(({ role, blocks }) => `${role}: ${textOf(blocks)}`);
  checkText("The conversation", expect.conversation, conversation.join("\n"), "conversation");
  if (output !== undefined && !fits(output, run.output))
    miss(`The output should fit ${shown(output)}, but is ${shown(run.output)}.`, "output");

  for (const [index, check] of (expect.calls ?? []).entries())
    miss(!calls.some((call) => meets(check, call)) && absence(check, calls), "calls", index);
  for (const [index, check] of (expect.never ?? []).entries()) {
    const { arguments: values = {}, ...rest } = check;
    const made = calls.filter((call) => meets(rest, call) && occursIn(values, call.arguments));
    const fault = neverFits(check, rig);
    if (fault) miss(fault.message, "never", index, ...fault.at);
    else miss(made.length > 0 && `This should never happen, but did:${listed(made)}`, "never", index);
  }
  misses.push(...inOrder("order", expect.order ?? [], calls));
  const actions = calls.filter(({ state }) => state);
  if (expect.actions?.length === actions.length) misses.push(...inOrder("actions", expect.actions, actions));
  else if (expect.actions)
    miss(`The actions should number ${expect.actions.length}, but were:${listed(actions)}`, "actions");

  for (const [name, check] of Object.entries(expect.files ?? {})) {
    const text = textIn(rig.workspace, name);
    if (check && text !== undefined) checkText(name, check, text, "files", name);
    else if (check || text !== undefined) miss(`${name} should ${check ? "" : "not "}exist.`, "files", name);
  }
  return misses;
}

/** The expectations that stand beside the script's own calls. */
export function checkScript(spoken: Line[], { calls }: Tree): Miss[] {
  const left = new Set(calls);
  return spoken.flatMap(({ speaker, reply, at }) =>
    (reply.calls ?? []).flatMap(({ tool, arguments: given, expect }, index) => {
      const json = typeof given === "string" ? given : JSON.stringify(given);
      const call = [...left].find(
        ({ use, agent, run }) =>
          use.name === tool &&
          use.arguments === json &&
          (isAgent(speaker, agent) || speaker === run.started.persona?.name),
      );
      if (call) left.delete(call);
      const why = expect && (call ? outcomeMiss(expect, call) : "it was never made");
      return why ? [{ at: [...at, "calls", index, "expect"], message: `${tool}: ${why}.` }] : [];
    }),
  );
}
