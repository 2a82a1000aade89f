import { Fault, SERVICES } from "@watchbill/protocol";
import { Argument, Command, CommanderError } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { listAgents } from "./commands/agents.ts";
import { apply } from "./commands/apply.ts";
import { decide, listApprovals } from "./commands/approvals.ts";
import { audit } from "./commands/audit.ts";
import { exportRun, outputOption } from "./commands/export.ts";
import { setFreeze } from "./commands/freeze.ts";
import { init } from "./commands/init.ts";
import { checkPolicy } from "./commands/policy.ts";
import { prompt } from "./commands/prompt.ts";
import { run } from "./commands/run.ts";
import {
  answerRun,
  cancelRun,
  listRejected,
  listRuns,
  showRun,
  steerRun,
  watchRun,
} from "./commands/runs.ts";
import { serve } from "./commands/serve.ts";
import { up } from "./commands/up.ts";
import { validate } from "./commands/validate.ts";
import { diffVersions, listVersions } from "./commands/versions.ts";
import { LIST, ONE, OPTIONS, SETUP } from "./options.ts";
import { note } from "./terminal/output.ts";

const USAGE_ERROR = 2;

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
  add(
    root,
    ["run <agent> <prompt>", "give an agent a task and follow it"],
    [...SETUP, "id", "followUp", "json"],
    run,
  );
  add(
    root,
    ["up", "run every service in this process, with a NATS server of its own"],
    [...SETUP, "host", "port", "json"],
    up,
  );
  add(root, ["serve", "run one service against NATS_URL"], [...SETUP, "host", "port"], serve).addArgument(
    new Argument("<service>").choices(SERVICES),
  );

  add(
    root,
    ["doctor", "check this machine, or the deployment at WATCHBILL_URL and NATS_URL"],
    ["data", "json"],
    async (invocation) => (await import("./commands/doctor.ts")).doctor(invocation),
  ).option("--machine", "check this machine, even if one of those is set");
  add(root, ["credentials", "generate a deployment's keys, token and NATS logins"], [], async (invocation) =>
    (await import("./commands/credentials.ts")).credentials(invocation),
  )
    .option("--secret <name>", "keep them in this Kubernetes Secret")
    .option("--namespace <namespace>", "where that Secret is")
    .option("--output <folder>", "write them to this folder");
  add(root, ["init [folder]", "make a small space to start from (default: spaces/starter)"], [], init);
  add(root, ["validate <folder>", "check spaces, and fail if a file has an error"], ["json"], validate);
  add(
    root,
    ["prompt <agent> [request]", "print the system prompt that the model would get"],
    ["spaces", "workspace", "context", "json"],
    prompt,
  );
  add(
    root,
    ["test [folder]", "run the spaces' scenarios, with their scripts or with --model"],
    ["spaces", "filter", "model", "baseUrl", "fromRun", "data", "junit", "json"],
    async (folder, invocation) => (await import("./commands/test.ts")).test(folder, invocation),
  );
  add(
    root,
    ["replay <run>", "judge a stored run's calls under today's definitions; nothing is run"],
    ["spaces", "mode", "model", "baseUrl", ...ONE],
    async (id, invocation) => (await import("./commands/replay.ts")).replay(id, invocation),
  );

  const agents = root.command("agents").description("list agents, and compare their published versions");
  add(agents, ["list", "list agents, and draw who may invoke whom", true], ["spaces", "json"], listAgents);
  add(agents, ["versions [agent]", "list what was published, newest first"], LIST, listVersions);
  add(agents, ["diff <from> <to>", "compare two versions, or two agents, by digest"], ONE, diffVersions);

  const runs = root.command("runs").description("list, show, watch, export, steer and cancel runs");
  add(
    runs,
    ["list", "list runs, newest first", true],
    [...LIST, "status", "agent", "label", "since", "until", "search"],
    listRuns,
  );
  add(runs, ["show <id>", "show a run as it stands"], ONE, showRun);
  add(runs, ["watch <id>", "follow a run to its end"], ONE, watchRun);
  add(runs, ["export <id>", "write an incident report as Markdown"], ["data"], exportRun).addOption(
    outputOption(),
  );
  add(runs, ["steer <id> <text>", "tell a run something, for its next turn"], ONE, steerRun);
  add(runs, ["answer <question> <text>", "answer what an agent has asked"], ONE, answerRun);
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
  add(root, ["apply <action>", "take a proposed action through the gate"], [...ONE, "yes"], apply);

  const policy = root.command("policy").description("ask what the gate would do");
  add(
    policy,
    ["check <agent> <tool> <arguments>", "explain the verdict on a call; nothing is run"],
    ["spaces", "mode", "under", "requester", "at", "json"],
    checkPolicy,
  );
  add(
    root,
    ["freeze [scope]", "deny all effects: everywhere, or of a space or an agent"],
    [...ONE, "reason", "list"],
    (scope, invocation) => setFreeze(scope, true, invocation),
  );
  add(root, ["unfreeze [scope]", "lift a freeze"], [...ONE, "reason"], (scope, invocation) =>
    setFreeze(scope, false, invocation),
  );
  add(root, ["audit [run]", "print the gate's decisions as JSON Lines"], ["data", "since"], audit);

  add(
    root,
    ["backup <file>", "save all that is stored, while it runs; - is standard output"],
    ["data"],
    async (file, invocation) => (await import("./commands/backup.ts")).backup(file, invocation),
  );
  add(
    root,
    ["restore <file>", "load a backup into an empty store; - is standard input"],
    ["data"],
    async (file, invocation) => (await import("./commands/restore.ts")).restore(file, invocation),
  ).option("--no-freeze", "leave effects unfrozen, though one may then be repeated");

  const storage = root
    .command("storage")
    .description("see what is stored, remove old runs, and apply limits");
  add(storage, ["show", "show use against the limits, and what is kept", true], ONE, async (invocation) =>
    (await import("./commands/storage.ts")).showStorage(invocation),
  );
  add(storage, ["prune", "remove finished runs now"], ONE, async (invocation) =>
    (await import("./commands/storage.ts")).pruneStorage(invocation),
  ).requiredOption("--older-than <days>", "only those that finished longer ago");
  add(
    storage,
    ["apply", "give the streams the replicas and limits of the settings"],
    ["data"],
    async (invocation) => (await import("./commands/storage.ts")).applyStorage(invocation),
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
