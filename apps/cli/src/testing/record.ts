import { agentOf, textOf } from "@watchbill/journal";
import { holdingsOf } from "@watchbill/platform";
import {
  type AgentDefinition,
  type ExportRunResponse,
  effectName,
  Fault,
  FINAL_TOOL,
  modeName,
  parseArguments,
  qualifiedName,
  type Replied,
  required,
  StopReason,
  splitName,
} from "@watchbill/protocol";
import { Document } from "yaml";
import { isObjection } from "./rejudge.ts";
import { type MadeCall, readTree, type StoredRun, type Tree } from "./tree.ts";

const STOPS: Partial<Record<StopReason, string>> = {
  [StopReason.CUT_OFF]: "length",
  [StopReason.REFUSED]: "refusal",
};

function unlessEmpty<Value extends object>(value: Value): Value | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}

function replyOf({ blocks, stop }: Replied): object {
  const calls = blocks.flatMap(({ kind }) => {
    if (kind.case !== "toolUse") return [];
    const { values, problem } = parseArguments(kind.value.arguments);
    return { tool: kind.value.name, arguments: problem ? kind.value.arguments : values };
  });
  return { text: textOf(blocks) || undefined, calls: unlessEmpty(calls), stop: STOPS[stop] };
}

/** A child that was spawned with no name of its own speaks as its agent. */
function speakerOf({ state: { started } }: StoredRun, agents: AgentDefinition[]): string {
  const agent = agentOf(started);
  const own = agents.find((one) => qualifiedName(one) === agent)?.name;
  return started.persona && started.persona.name !== own ? started.persona.name : agent;
}

function taskOf({ state }: StoredRun): string {
  return textOf(state.started.messages.at(-1)?.blocks ?? []);
}

function repliesOf({ runs, agents }: Tree): Record<string, object[]> {
  const replies = new Map<string, object[]>();
  for (const run of runs) {
    const speaker = speakerOf(run, agents);
    const own = run.entries.flatMap((kind) => (kind.case === "replied" ? replyOf(kind.value) : []));
    const failure = run.state.finished?.run?.error;
    if (failure) own.push({ fail: `${failure.code}: ${failure.message}` });
    // Runs of one agent may overlap, and are told apart by their tasks.
    const task = runs.some((other) => other !== run && speakerOf(other, agents) === speaker)
      ? taskOf(run)
      : undefined;
    replies.set(speaker, [...(replies.get(speaker) ?? []), ...own.map((reply) => ({ for: task, ...reply }))]);
  }
  return Object.fromEntries([...replies].filter(([, list]) => list.length > 0));
}

function stepOf(tree: Tree): object {
  const { started, finished } = tree.root;
  const actions = tree.calls.filter(({ state }) => state).map(({ tool, state }) => ({ tool, state }));
  const distinct = [...new Map(actions.map((action) => [JSON.stringify(action), action])).values()];
  return {
    prompt: textOf(started.messages.at(-1)?.blocks ?? []),
    expect: { status: finished?.run?.error ? "failed" : "completed", calls: unlessEmpty(distinct) },
    replies: repliesOf(tree),
  };
}

/** The call ran, or was stopped by something that a test does not have, such as a freeze. */
function needsResult({ tool, grounds, delegated, outcome }: MadeCall): boolean {
  if (!outcome || !grounds || delegated || tool === FINAL_TOOL || tool === "ask_user") return false;
  return grounds.verdict === "allow" || isObjection(grounds);
}

function resourcesOf({ agents, resourceKinds }: ExportRunResponse): object {
  const tools = agents
    .flatMap((agent) => agent.tools)
    .filter(({ resource }) => resource && !holdingsOf(resource));
  const entries = [...new Set(tools.map(({ resource }) => resource))].map((name) => {
    const own = new Map(
      tools.filter(({ resource }) => resource === name).map((tool) => [tool.operation, tool]),
    );
    const listed = [...own.values()].map(({ operation, description, effect, inputSchema }) => ({
      ...{ name: operation, description },
      effect: effectName(effect),
      schema: JSON.parse(inputSchema),
    }));
    return [name, { kind: resourceKinds[name] ?? "mcp", tools: listed }];
  });
  return Object.fromEntries(entries);
}

/** A scenario in YAML. `conversation` is a run and its follow-ups, oldest first. */
export function scenarioOf(conversation: ExportRunResponse[]): string {
  const trees = conversation.map(readTree);
  for (const { root, agents, calls } of trees) {
    const inCode =
      agents.find(({ code }) => code)?.id ??
      calls.find(({ grounds }) => holdingsOf(grounds?.resource ?? ""))?.tool;
    if (inCode)
      throw new Fault(
        "INVALID_REQUEST",
        `${inCode} is written in code, which a test does not load, so this run cannot become a scenario. \`watchbill replay ${root.started.id}\` judges its calls by today's rules.`,
      );
    const { id, applies, persona } = root.started;
    if (!root.finished) throw new Fault("INVALID_REQUEST", `${id} has not ended. Wait for it, or cancel it.`);
    if (applies || persona)
      throw new Fault(
        "INVALID_REQUEST",
        `${id} did not begin with a prompt to an agent. Name a run that did.`,
      );
  }
  const [first, last] = [required(trees[0], "run"), required(trees.at(-1), "run").root.started];
  const exported = required(conversation.at(-1), "run");
  const calls = trees.flatMap((tree) => tree.calls);
  const about = ({ agent, tool, arguments: values }: MadeCall): object => ({
    agent,
    tool,
    arguments: values,
  });
  const approvals = calls
    .filter((call) => call.approval || (call.grounds && isObjection(call.grounds)))
    .map((call) => ({ ...about(call), decision: needsResult(call) || call.delegated ? "approve" : "deny" }));
  const answers = trees
    .flatMap(({ runs }) => runs.flatMap(({ entries }) => entries))
    .flatMap((kind) =>
      kind.case === "received" && kind.value.kind.case === "response" ? kind.value.kind.value.text : [],
    );
  const rules = exported.rules.map(({ id, when, verdict, reason, approvers }) => ({
    ...{ id, when, verdict, reason },
    approvers: approvers && { roles: approvers.roles, groups: approvers.groups, count: approvers.count },
  }));
  const grants = Object.entries(exported.grants)
    .filter(([tool]) => exported.agents.some(({ space }) => space === splitName(tool).space))
    .map(([tool, { effect, spaces }]) => [tool, { effect: effectName(effect), spaces }]);
  const history = first.root.started.messages
    .slice(0, -1)
    .map(({ role, blocks }) => ({ role, content: textOf(blocks) }));

  const document = new Document(
    {
      name: `Run ${last.id}`,
      agent: agentOf(last),
      mode: modeName(first.root.started.mode),
      context: last.context,
      history: unlessEmpty(history),
      ...stepOf(first),
      followUps: unlessEmpty(trees.slice(1).map(stepOf)),
      approvals: unlessEmpty(approvals),
      answers: unlessEmpty(answers),
      results: calls.filter(needsResult).map((call) => ({
        ...about(call),
        state: call.state,
        error: call.outcome?.isError || undefined,
        text: call.outcome?.text,
      })),
      rules: unlessEmpty(rules),
      grants: unlessEmpty(Object.fromEntries(grants)),
      resources: unlessEmpty(resourcesOf(exported)),
    },
    { aliasDuplicateObjects: false },
  );
  document.commentBefore = " Recorded from a real run. Read it for private data before you commit it.";
  return document.toString({ lineWidth: 0 });
}
