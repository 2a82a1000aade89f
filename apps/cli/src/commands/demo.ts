import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "@nats-io/transport-node";
import { connectionOptions, type Env, persist } from "@watchbill/platform";
import { Fault, isFault, publicSubjects, required } from "@watchbill/protocol";
import { serveScriptedModel } from "@watchbill/scripted-model";
import type { Run } from "@watchbill/sdk";
import { diagnoseSandbox } from "@watchbill/tool-runner";
import { Connection } from "../connection.ts";
import { DataFolder } from "../data-folder.ts";
import { startCheckout } from "../demo/checkout.ts";
import { incidentScript } from "../demo/script.ts";
import { conclude, follow } from "../follow.ts";
import { findProgram } from "../programs/index.ts";
import { checkSetup, type Setup } from "../setup.ts";
import { note } from "../terminal/output.ts";
import { type Decider, personAtTerminal } from "../terminal/question.ts";
import { describeApproval } from "../terminal/report.ts";
import { type Invocation, using } from "./invocation.ts";

const INCIDENT = {
  type: "dispatch",
  id: "INC-4211",
  agentID: "demo/demo-commander",
  messages: [{ role: "user", content: "The checkout service is returning 500s. Find the cause and fix it." }],
  context: { service: "checkout" },
};

/** So that a person can follow the tree as it grows. */
const THINKING_MS = 700;

const approveUnattended: Decider = async (approval) => {
  process.stderr.write(`\n${describeApproval(approval)}\n`);
  note("There is no terminal to ask at, so the demo approves this through the ordinary API.\n");
  return { decision: "approve" };
};

/** Publishes the request as incident tooling would, and follows the run. */
async function handleIncident(connection: Connection): Promise<Run> {
  const nats = await connect(connectionOptions(required(await connection.advert(), "instance").natsUrl));
  await nats
    .request(publicSubjects.dispatch, JSON.stringify(INCIDENT), { timeout: 10_000 })
    .finally(() => nats.close());
  note(`Published ${INCIDENT.id} on the NATS subject ${publicSubjects.dispatch}.\n`);
  const passing = (error: unknown): boolean => isFault(error, "NOT_FOUND");
  await persist(() => connection.ask((client) => client.run(INCIDENT.id)), { passing, forMs: 10_000 });
  return follow(connection, INCIDENT.id, { decider: personAtTerminal() ?? approveUnattended, ours: true });
}

/** The rollback is a command, so without a sandbox the agents are given the service's API instead. */
async function settingsFor(checkoutUrl: string, env: Env): Promise<object> {
  const program = (): Promise<string> => findProgram("bwrap", { env, notify: note });
  const [sandbox] = await diagnoseSandbox({ hidden: [], program, env });
  if (sandbox?.ok) return {};
  note("No sandbox starts here, so the fix goes through the service's API. `watchbill doctor` says why.");
  const api = {
    kind: "http",
    url: new URL("/admin", checkoutUrl),
    methods: ["GET", "POST"],
    effect: "idempotent",
  };
  return { resources: { checkout: { ...api, spaces: ["demo"], writers: ["demo"] } } };
}

export async function demo(invocation: Invocation): Promise<number> {
  const { env, json, packageRoot } = invocation;
  const { model, baseUrl } = checkSetup(invocation);
  if (baseUrl && !model)
    throw new Fault("INVALID_SETTINGS", "--base-url needs --model, to say what is served there.");
  await findProgram("rg", { env, notify: note }).catch((error: Error) => note(error.message));

  const folder = realpathSync(mkdtempSync(join(tmpdir(), "watchbill-demo-")));
  const workspace = join(folder, "checkout");
  const checkout = await startCheckout(workspace);
  const scripted = await serveScriptedModel(async (conversation) => {
    if (process.stderr.isTTY) await sleep(THINKING_MS);
    return incidentScript(conversation);
  });
  try {
    note(`A checkout service is running at ${checkout.url}, and most of its requests fail.`);
    note(
      model
        ? `Model: ${model}.`
        : "Model: scripted, not a real one. It needs no key; --model PROVIDER/ID uses a real one.",
    );
    const choice = model ? { model, baseUrl } : { model: "ollama/scripted", baseUrl: scripted.url };
    const setup: Setup = {
      ...choice,
      spaces: join(packageRoot, "spaces", "demo"),
      workspace,
      mode: "approve",
    };
    const data = new DataFolder(join(folder, "data"), env);
    // The demo is no part of any deployment that happens to be configured here.
    const settings = join(folder, "watchbill.yaml");
    writeFileSync(settings, JSON.stringify(await settingsFor(checkout.url, env)));
    const connection = Connection.embedded({
      data,
      setup,
      env: { ...env, WATCHBILL_CONFIG: settings },
      purpose: "run",
    });
    const code = await conclude(await using(connection, handleIncident), json);
    if (!json) note("\nTo follow runs of your own in a browser, open the link that `watchbill up` prints.");
    return code;
  } finally {
    await Promise.all([checkout.stop(), scripted.close()]);
    rmSync(folder, { recursive: true, force: true });
  }
}
