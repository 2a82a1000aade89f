import { isFinal } from "@watchbill/protocol";
import type { Run } from "@watchbill/sdk";
import type { Connection } from "../connection.ts";
import { foremost, gatherEvidence } from "./evidence.ts";
import { budgetUsed, count, describeUsage, duration, tokensOf } from "./figures.ts";
import { readHistory, runsOf } from "./history.ts";
import { code, fence, grid, prose } from "./markdown.ts";
import { flatten, lengthMs, type Step, stepOf } from "./steps.ts";

const ROWS_MAX = 2000;

type Part = string | false | undefined;

function section(title: string, ...parts: Part[]): string[] {
  const present = parts.filter((part): part is string => Boolean(part));
  return present.length > 0 ? [`## ${title}`, ...present] : [];
}

function facts(run: Run): string {
  const { origin, requester, followUp, applies } = run;
  const labels = Object.entries(run.labels).map(([name, value]) => code(`${name}=${value}`));
  return Object.entries({
    Status: run.status,
    Run: code(run.id),
    Agent: code(`${run.space}/${run.agentID}`),
    "Asked by": requester && code(requester),
    Alert:
      origin &&
      [origin.source, origin.title, origin.url]
        .filter(Boolean)
        .map((text) => code(text, 500))
        .join(", "),
    Labels: labels.join(", "),
    Continues: followUp && code(followUp),
    Applies: applies && code(applies),
    Started: run.startedAt,
    Finished: run.finishedAt,
    Trace: code(run.traceId),
  })
    .flatMap(([name, value]) => (value ? [`- **${name}:** ${value}`] : []))
    .join("\n");
}

function conclusion({ status, text, output, error, approvals, questions }: Run): Part[] {
  return [
    !isFinal(status) && `None yet: the run is ${status}.`,
    text && prose(text),
    output !== undefined && output !== text && fence(JSON.stringify(output, null, 2), "json"),
    error && `The run ended with an error:\n\n${prose(`${error.code}: ${error.message}`)}`,
    status === "cancelled" && !error && "The run was cancelled.",
    [
      ...approvals.map(
        ({ id, tool, expiresAt }) => `- ${code(tool)} waits for approval ${code(id)} until ${expiresAt}.`,
      ),
      ...questions.map(({ id, text }) => `- Question ${code(id)} waits for an answer: ${code(text, 1000)}`),
    ].join("\n"),
  ];
}

function actions(run: Run): string {
  const rows = run.actions
    .map((one) => ({
      ...one,
      state: one.application ? `proposed, then ${one.application.state}` : one.state,
    }))
    .map(({ id, state, tool, arguments: input, agentID, rule, decidedBy = "" }) => [
      state,
      ...[`${tool} ${JSON.stringify(input)}`, agentID, decidedBy, rule, id].map((text) => code(text)),
    ]);
  return rows.length > 0 ? grid(["State", "Action", "Agent", "Decided by", "Rule", "Call"], rows) : "None.";
}

function chronicle(steps: Step[]): Part[] {
  const kept = foremost(steps, ROWS_MAX);
  const rows = kept.map((step) => {
    const { kind, startMs, lane, label, state, call } = step;
    const ms = lengthMs(step, Date.now());
    const time = new Date(startMs).toISOString().replace("T", " ").replace("Z", "");
    const what = kind === "agent" ? "started" : code(label, 100);
    return [
      time,
      code(lane.name),
      what,
      call?.verdict?.verdict ?? "",
      state,
      ms === undefined ? "" : duration(ms),
    ];
  });
  return [
    grid(["Time (UTC)", "Agent", "What", "Verdict", "State", "Took"], rows),
    steps.length > kept.length && `${count(steps.length - kept.length, "more row")} left out.`,
  ];
}

function cost(run: Run): Part[] {
  const used = budgetUsed(run);
  const rows = runsOf(run).map(({ id, agentID, status, turns, usage }) => [
    code(agentID),
    code(id),
    status,
    String(turns),
    tokensOf(usage).toLocaleString("en"),
  ]);
  return [
    `Tokens: ${describeUsage(run.usage).replace("$", "\\$")}.`,
    used.length > 0 && `Budget used: ${used.join(", ").replaceAll("$", "\\$")}.`,
    grid(["Agent", "Run", "Status", "Turns", "Tokens, with its children's"], rows),
  ];
}

export async function incidentReport(connection: Connection, id: string): Promise<string> {
  const { run, timeline } = await connection.ask((client) => readHistory(client, id));
  const lane = timeline.lanes.get(id);
  const steps = lane ? flatten(stepOf(lane)).sort((a, b) => a.startMs - b.startMs) : [];
  const plan = run.plan.map(
    ({ step, description, status }) => `${step}. ${code(description, 500)}: ${status}`,
  );
  return [
    `# Incident report: ${code(run.id)}`,
    facts(run),
    ...section(run.origin ? "Alert" : "Request", lane?.task && prose(lane.task)),
    ...section("Conclusion", ...conclusion(run)),
    ...section("Actions", actions(run)),
    ...section("Plan", plan.join("\n")),
    ...section("Timeline", ...chronicle(steps)),
    ...section("Cost", ...cost(run)),
    ...section("Patch", run.patch && fence(run.patch, "diff")),
    ...section("Evidence", ...(await gatherEvidence(connection, steps))),
  ].join("\n\n");
}
