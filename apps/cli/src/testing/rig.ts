import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkDeployment } from "@watchbill/hook-gate";
import {
  digestOf,
  type Env,
  type Running,
  randomHex,
  type Settings,
  startService,
} from "@watchbill/platform";
import { type AgentDefinition, required } from "@watchbill/protocol";
import { load, startRegistry } from "@watchbill/registry";
import { type Script, serveScriptedModel } from "@watchbill/scripted-model";
import { Client } from "@watchbill/sdk";
import { DataFolder } from "../data-folder.ts";
import { startNatsServer } from "../embedded/nats-server.ts";
import { loadOptions } from "../local-spaces.ts";
import { gatewayToken, startNamed } from "../services.ts";
import type { Setup } from "../setup.ts";
import { environmentOf, type Policy, resourceTools, settingsOf } from "./deployment.ts";
import { type Recording, startStandIn } from "./stand-in.ts";

export interface RigOptions extends Pick<Setup, "model" | "baseUrl"> {
  spaces: string;
  env: Env;
}

/** The real services in a throwaway folder. They play one scenario at a time, which sets `playing`. */
export interface Rig extends Running {
  client: Client;
  /** Enough of them, with every role and group, to meet any rule. */
  approvers: Client[];
  agents: AgentDefinition[];
  /** The file of each "space/agent". */
  files: Map<string, string>;
  workspace: string;
  playing: { script?: Script; recording?: Recording };
}

const APPROVERS = 5;

export async function startRig(
  { spaces, model, baseUrl, env: given }: RigOptions,
  { policy, recorded, models }: { policy: Policy; recorded: boolean; models?: Settings["models"] },
): Promise<Rig> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "watchbill-test-")));
  const parts: Running[] = [];
  async function stop(): Promise<void> {
    for (const part of parts.toReversed()) await part.stop();
    rmSync(folder, { recursive: true, force: true });
  }
  function kept<Part extends Running>(part: Part): Part {
    parts.push(part);
    return part;
  }

  try {
    const playing: Rig["playing"] = {};
    const scripted = await serveScriptedModel((conversation) =>
      required(playing.script, "script")(conversation),
    );
    kept({ stop: scripted.close });
    const setup = model ? { model, baseUrl } : { model: "ollama/scripted", baseUrl: scripted.url };
    const env = environmentOf(given, models);
    const settings = { ...settingsOf(policy, join(folder, "watchbill.yaml")), ...(models && { models }) };
    checkDeployment({ ...settings, file: "rules" });
    // Only the gate learns of the resources, so that nothing tries to open one.
    const bare = { ...settings, resources: {} };
    const offer = { resources: settings.resources, tools: await resourceTools(policy, settings) };
    const options = { ...(await loadOptions(setup, bare, env)), offer };
    const { agents, sources } = await load(spaces, options);

    const rules = [...settings.rules, ...agents.flatMap((agent) => agent.rules)];
    const groups = rules.flatMap((rule) => rule.approvers?.groups ?? []);
    const tokens = Array.from({ length: APPROVERS }, () => randomHex(32));
    bare.tokens = tokens.map((token, index) => ({
      ...{ name: `approver-${index + 1}`, roles: ["approver", "admin"], groups },
      sha256: digestOf(token),
    }));

    const workspace = join(folder, "workspace");
    mkdirSync(workspace);
    const data = new DataFolder(join(folder, "data"), env);
    const nats = kept(await startNatsServer({ data, env, port: 0, maxBytes: settings.storage.maxBytes }));
    const composition = {
      data,
      setup,
      env,
      settings: bare,
      http: { host: "127.0.0.1", port: 0 },
      stopGraceMs: 1000,
    };
    const site = { keysFolder: data.file("keys"), settings: bare, env };
    kept(await startNamed("hook-gate", nats.url("hook-gate"), { ...composition, settings }));
    kept(
      recorded
        ? await startService("tool-runner", { ...site, natsUrl: nats.url("tool-runner") }, (context) =>
            startStandIn(context, (call) => playing.recording?.(call)),
          )
        : await startNamed("tool-runner", nats.url("tool-runner"), composition),
    );
    kept(
      await startService("registry", { ...site, natsUrl: nats.url("registry") }, (context) =>
        startRegistry(context, { ...options, spaces, workspace, once: true, onProblem: () => {} }),
      ),
    );
    kept(await startNamed("operator", nats.url("operator"), composition));
    const url = required(kept(await startNamed("gateway", nats.url("gateway"), composition)).url, "URL");
    return {
      ...{ agents, workspace, playing, stop },
      files: new Map([...sources].map(([name, file]) => [name, join(spaces, file)])),
      client: new Client({ url, token: gatewayToken(composition) }),
      approvers: tokens.map((token) => new Client({ url, token })),
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
