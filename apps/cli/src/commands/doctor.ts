import { type Env, loadSettings, type Settings } from "@watchbill/platform";
import { isAtLeast, messageOf, NATS_VERSION_MIN, SERVICES } from "@watchbill/protocol";
import { diagnoseSandbox } from "@watchbill/tool-runner";
import manifest from "../../../../package.json" with { type: "json" };
import { DataFolder } from "../data-folder.ts";
import { readAdvert } from "../embedded/instance.ts";
import { findProgram } from "../programs/index.ts";
import { checkProgram, type ProgramName } from "../programs/program.ts";
import { note, paint, plain, print } from "../terminal/output.ts";
import { checkGateway } from "../upkeep/check-gateway.ts";
import { checkStore } from "../upkeep/check-store.ts";
import type { Finding } from "../upkeep/finding.ts";
import type { Invocation } from "./invocation.ts";

function checkNode(): Finding {
  const least = manifest.engines.node.replace(">=", "");
  const ok = isAtLeast(process.versions.node, least);
  return {
    name: "node",
    ok,
    detail: process.version,
    remedy: ok ? undefined : `Install Node ${least} or newer.`,
  };
}

async function checkFound(name: ProgramName, env: Env, remedy: string): Promise<Finding> {
  try {
    const path = await findProgram(name, { env, notify: note });
    await checkProgram(name, path, env);
    return { name, ok: true, detail: path };
  } catch (error) {
    return { name, ok: false, detail: messageOf(error), remedy };
  }
}

async function checkSettings(env: Env, runsTools: boolean): Promise<Finding[]> {
  let settings: Settings;
  try {
    settings = loadSettings(env);
  } catch (error) {
    // After its first line, a YAML error quotes the file, which may hold a secret.
    const [detail = ""] = messageOf(error).split("\n");
    return [
      { name: "settings", ok: false, detail, remedy: "Correct the file. The sandbox is checked after that." },
    ];
  }
  const program = (): Promise<string> => findProgram("bwrap", { env, notify: note });
  return [
    { name: "settings", ok: true, detail: settings.file ?? "no file, so the defaults" },
    ...(runsTools ? await diagnoseSandbox({ hidden: [], program, settings: settings.sandbox, env }) : []),
  ];
}

function describe({ name, ok, detail, remedy }: Finding): string {
  const text = plain([`${name}: ${detail}`, ...(remedy ? [remedy] : [])].join("\n"));
  return `${ok ? paint("green", "ok  ") : paint("red", "FAIL")}  ${text.replaceAll("\n", "\n      ")}`;
}

async function checkMachine(env: Env, runsTools: boolean): Promise<Finding[]> {
  return [
    checkNode(),
    env.NATS_URL
      ? { name: "nats-server", ok: true, detail: "not checked, since NATS_URL names one" }
      : await checkFound("nats-server", env, `Put nats-server ${NATS_VERSION_MIN} or newer on the PATH.`),
    await checkFound("rg", env, "Install the package ripgrep."),
    ...(await checkSettings(env, runsTools)),
  ];
}

/** A deployment is usually checked from a machine that runs none of its tools. */
export async function doctor(invocation: Invocation & { machine?: boolean }): Promise<number> {
  const { env, json, machine } = invocation;
  const login = SERVICES.find((name) => env.NATS_URL?.includes(`//${name}:`));
  // A service's login cannot look at the store, and only a runner needs a sandbox.
  const isUp =
    !env.NATS_URL && !!invocation.data && readAdvert(new DataFolder(invocation.data, env)) !== undefined;
  const seesStore = isUp || (env.NATS_URL && !login);
  const checks = machine
    ? []
    : [
        ...(env.WATCHBILL_URL ? await checkGateway(env.WATCHBILL_URL, env.WATCHBILL_TOKEN) : []),
        ...(seesStore ? await checkStore(invocation) : []),
      ];
  if (checks.length === 0 || isUp || login === "tool-runner")
    checks.push(...(await checkMachine(env, machine || !login || login === "tool-runner")));
  const ok = checks.every((check) => check.ok);
  print(json ? plain(JSON.stringify({ ok, checks })) : checks.map(describe).join("\n"));
  return ok ? 0 : 1;
}
