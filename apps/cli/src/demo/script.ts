import type { Conversation, ScriptedReply } from "@watchbill/scripted-model";

// A stand-in for a model. Its moves are fixed, but every finding is read out of the tools' results.

type Part = (conversation: Conversation) => ScriptedReply;

const invoke = (agent: string, task: string) => ({ tool: "invoke_agent", arguments: { agent, task } });
const read = (path: string) => ({ tool: "read", arguments: { path } });

const PLAN = `<plan>
1. Find what fails and what changed
2. Have the cause undone
</plan>`;

const commander: Part = ({ turn, results: [logs, changes, fix] }) => {
  if (turn === 1) {
    return {
      text: `${PLAN}\n[STEP 1 START]\nI will have the logs and the recent changes examined at the same time.`,
      calls: [
        invoke("demo-logs", "Find what fails in the checkout service, and since when."),
        invoke("demo-changes", "Find what the last deploy of the checkout service changed."),
      ],
    };
  }
  const previous = /replaced release (\d+)/.exec(changes?.text ?? "")?.[1];
  if (!fix && previous && logs?.text.includes("failed with")) {
    const task = `Roll the checkout service back to release ${previous}.`;
    return {
      text: "[STEP 1 DONE]\n[STEP 2 START]\nThe errors begin with the last deploy, so I will ask for a rollback.",
      calls: [invoke("demo-remediator", task)],
    };
  }
  return {
    text: [
      `Symptom: ${logs?.text}`,
      `Cause: ${changes?.text}`,
      `Fix: ${fix?.text ?? "none was tried."}`,
    ].join("\n"),
  };
};

const logs: Part = ({ results: [errors, health] }) => {
  if (!errors) {
    return {
      calls: [
        { tool: "grep", arguments: { pattern: "ERROR", path: "logs/checkout.log" } },
        read("status/health.json"),
      ],
    };
  }
  const [, since, release, message] =
    /:\d+:(\S+Z) ERROR release=(\d+) \S+ \S+ 500 (.+)$/m.exec(errors.text) ?? [];
  if (!message) return { text: `I found no error in the logs. ${errors.text}` };
  const { failed, requests } = JSON.parse(health?.text ?? "{}");
  return {
    text: `${failed} of the last ${requests} checkouts failed with "${message}". The first error was at ${since}, on release ${release}.`,
  };
};

function settingsOf(value: unknown, path = ""): [string, unknown][] {
  if (typeof value !== "object" || value === null) return [[path, value]];
  return Object.entries(value).flatMap(([key, inner]) => settingsOf(inner, path ? `${path}.${key}` : key));
}

const changes: Part = ({ results: [deploys, before, after] }) => {
  if (!deploys) return { calls: [read("logs/deploys.log")] };
  const [previous, current] = [...deploys.text.matchAll(/release (\d+)/g)].map((match) => match[1]).slice(-2);
  if (!before || !after) return { calls: [read(`releases/${previous}.json`), read("config/checkout.json")] };
  const was = new Map(settingsOf(JSON.parse(before.text)));
  const changed = settingsOf(JSON.parse(after.text))
    .filter(([name, value]) => name !== "release" && was.get(name) !== value)
    .map(([name, value]) => `${name} from ${was.get(name)} to ${value}`);
  return { text: `Release ${current} replaced release ${previous} and changed ${changed.join(" and ")}.` };
};

const remediator: Part = ({ prompt, tools, results }) => {
  const release = Number(/release (\d+)/.exec(prompt)?.[1]);
  if (results.length > 0)
    return { text: results.map(({ text }) => text.replace(/\s+/g, " ").trim()).join(" ") };
  if (!tools.includes("checkout_send")) return { calls: [{ tool: "rollback", arguments: { release } }] };
  return {
    calls: [
      { tool: "checkout_send", arguments: { method: "POST", path: `/rollback/${release}` } },
      { tool: "checkout_get", arguments: { path: "/health" } },
    ],
  };
};

const PARTS: Record<string, Part> = {
  "Demo commander": commander,
  "Demo log analyst": logs,
  "Demo change analyst": changes,
  "Demo remediator": remediator,
};

export function incidentScript(conversation: Conversation): ScriptedReply {
  const agent = /^Agent: (.+)$/m.exec(conversation.system)?.[1] ?? "";
  const part = PARTS[agent];
  if (!part) throw new Error(`The demo has no script for the agent "${agent}".`);
  return part(conversation);
}
