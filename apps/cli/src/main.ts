import { Fault, MODES, SERVICES } from "@watchbill/protocol";
import { Argument, Command, CommanderError, InvalidArgumentError, Option } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { decide, listApprovals } from "./commands/approvals.ts";
import { run } from "./commands/run.ts";
import { cancelRun, listRejected, listRuns, showRun, watchRun } from "./commands/runs.ts";
import { serve } from "./commands/serve.ts";
import { up } from "./commands/up.ts";
import { note } from "./terminal/output.ts";

const USAGE_ERROR = 2;

function upTo(max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Use a whole number up to ${max}.`);
  };
}

const OPTIONS = {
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
  host: () =>
    new Option("--host <address>", "where the gateway listens").default("127.0.0.1").env("WATCHBILL_HOST"),
  port: () =>
    new Option("--port <number>", "the HTTP port; `up` takes the next for NATS; 0 picks free ones")
      .argParser(upTo(65_534))
      .default(7420)
      .env("WATCHBILL_PORT"),
  limit: () => new Option("--limit <number>", "how many to list (default: 50)").argParser(upTo(1000)),
  pageToken: () => new Option("--page-token <token>", "go on from an earlier page"),
  reason: () => new Option("--reason <text>", "why; the agent is told the reason for a denial"),
  json: () => new Option("--json", "print JSON"),
};

const SETUP = ["spaces", "workspace", "data", "mode", "model", "baseUrl"] as const;
const ONE = ["data", "json"] as const;
const LIST = [...ONE, "limit", "pageToken"] as const;

function program(packageRoot: string, exit: (code: number) => void): Command {
  const root = new Command("watchbill")
    .description(manifest.description)
    .version(manifest.version)
    .exitOverride();

  /** The action is given the command's arguments, and then its options. */
  function add(
    parent: Command,
    [usage, description, isDefault]: [string, string, boolean?],
    options: readonly (keyof typeof OPTIONS)[],
    action: (...given: never[]) => Promise<number>,
  ): Command {
    const command = parent.command(usage, { isDefault }).description(description);
    for (const name of options) command.addOption(OPTIONS[name]());
    return command.action(async () => {
      const invocation = { ...command.opts(), env: process.env, packageRoot };
      exit(await action(...([...command.processedArgs, invocation] as never[])));
    });
  }

  add(
    root,
    ["demo", "watch agents diagnose and fix a small real incident"],
    ["model", "baseUrl", "json"],
    async (invocation) => (await import("./commands/demo.ts")).demo(invocation),
  );
  add(root, ["run <agent> <prompt>", "give an agent a task and follow it"], [...SETUP, "id", "json"], run);
  add(
    root,
    ["up", "run every service in this process, with a NATS server of its own"],
    [...SETUP, "port", "json"],
    up,
  );
  add(root, ["serve", "run one service against NATS_URL"], [...SETUP, "host", "port"], serve).addArgument(
    new Argument("<service>").choices(SERVICES),
  );

  const runs = root.command("runs").description("list, show, watch and cancel runs");
  add(runs, ["list", "list runs, newest first", true], LIST, listRuns);
  add(runs, ["show <id>", "show a run as it stands"], ONE, showRun);
  add(runs, ["watch <id>", "follow a run to its end"], ONE, watchRun);
  add(runs, ["cancel <id>", "cancel a run and everything below it"], ONE, cancelRun);
  add(runs, ["rejected", "list the dispatches that were refused"], LIST, listRejected);

  const approvals = root.command("approvals").description("list and decide the calls that wait for a person");
  add(approvals, ["list", "list pending approvals, oldest first", true], LIST, listApprovals);
  add(approvals, ["approve <id>", "let the call run, once"], [...ONE, "reason"], (id, invocation) =>
    decide(id, "approve", invocation),
  );
  add(approvals, ["deny <id>", "refuse the call"], [...ONE, "reason"], (id, invocation) =>
    decide(id, "deny", invocation),
  );
  return root;
}

function exitCodeOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode && USAGE_ERROR;
  const { code, message } = Fault.of(error);
  note(`watchbill: ${code}: ${error instanceof Error && !(error instanceof Fault) ? error.stack : message}`);
  return code === "INVALID_SETTINGS" || code === "INVALID_REQUEST" ? USAGE_ERROR : 1;
}

export async function main(packageRoot: string): Promise<void> {
  let code = 0;
  await program(packageRoot, (given) => {
    code = given;
  })
    .parseAsync()
    .catch((error: unknown) => {
      code = exitCodeOf(error);
    });
  // Idle connections and timers would hold the process for seconds. The callback waits for a slow pipe.
  process.stdout.write("", () => process.exit(code));
}
