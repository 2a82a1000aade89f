import { MODES } from "@watchbill/protocol";
import { InvalidArgumentError, Option } from "commander";

function upTo(max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Use a whole number up to ${max}.`);
  };
}

function gather(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError('Use JSON, such as {"service": "checkout"}.');
  }
}

export const OPTIONS = {
  spaces: () =>
    new Option("--spaces <folder>", "where the agents are (default: ./spaces, else the shipped ones)").env(
      "WATCHBILL_SPACES",
    ),
  workspace: () =>
    new Option("--workspace <folder>", "the folder that agents work in (default: an empty one)").env(
      "WATCHBILL_WORKSPACE",
    ),
  data: () =>
    new Option("--data <folder>", "where runs are kept (default: one for this working folder)").env(
      "WATCHBILL_DATA",
    ),
  mode: () =>
    new Option("--mode <mode>", "what happens to a call that is not a read (default: approve)")
      .choices(Object.keys(MODES))
      .env("WATCHBILL_MODE"),
  model: () => new Option("--model <provider/id>", "use this model for every agent"),
  baseUrl: () => new Option("--base-url <url>", "where that model is served"),
  id: () => new Option("--id <id>", "the run's id; the same id and prompt again resume that run"),
  followUp: () => new Option("--follow-up <id>", "continue the conversation of a finished run"),
  context: () => new Option("--context <json>", "the dispatch's context").argParser(parseJson),
  host: () =>
    new Option("--host <address>", "where the gateway and the admin port listen")
      .default("127.0.0.1")
      .env("WATCHBILL_HOST"),
  port: () =>
    new Option(
      "--port <number>",
      "the HTTP port; the next two are for NATS (`up` only) and gRPC; 0 picks free ones",
    )
      .argParser(upTo(65_533))
      .default(7420)
      .env("WATCHBILL_PORT"),
  limit: () => new Option("--limit <number>", "how many to list (default: 50)").argParser(upTo(1000)),
  pageToken: () => new Option("--page-token <token>", "go on from an earlier page"),
  reason: () => new Option("--reason <text>", "why; the agent is told the reason for a denial"),
  under: () => new Option("--under <agents>", "its ancestors, from the root down, with commas between them"),
  requester: () => new Option("--requester <name>", "who started the run (default: admin)"),
  at: () => new Option("--at <time>", "when the call is made (default: now)"),
  since: () => new Option("--since <time>", "leave out what is earlier"),
  until: () => new Option("--until <time>", "leave out what is later"),
  status: () =>
    new Option("--status <status>", "only runs in this status; may be repeated").argParser(gather),
  label: () => new Option("--label <name=value>", "a label of the run; may be repeated").argParser(gather),
  agent: () => new Option("--agent <agent>", "only this agent's"),
  search: () => new Option("--search <text>", "part of the id, agent, title or a label"),
  list: () => new Option("--list", "only show what is frozen"),
  yes: () => new Option("--yes", "approve it without being asked"),
  filter: () => new Option("--filter <text>", "only the scenarios with this in their name or path"),
  junit: () => new Option("--junit <file>", "write a JUnit report there"),
  fromRun: () => new Option("--from-run <id>", "make a scenario of a stored run, and run that"),
  json: () => new Option("--json", "print JSON"),
};

export const SETUP = ["spaces", "workspace", "data", "mode", "model", "baseUrl"] as const;
export const ONE = ["data", "json"] as const;
export const LIST = [...ONE, "limit", "pageToken"] as const;
