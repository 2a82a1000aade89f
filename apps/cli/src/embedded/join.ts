import { existsSync, realpathSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Fault, MODES } from "@watchbill/protocol";
import type { Composition } from "../services.ts";
import type { Setup } from "../setup.ts";
import { type Advert, type Instance, type Purpose, readAdvert, tryStartInstance } from "./instance.ts";

const FLAGS = {
  spaces: "--spaces",
  workspace: "--workspace",
  model: "--model",
  baseUrl: "--base-url",
} as const;
/** Longer than an instance takes to stop, with a command still running. */
const WAIT_MS = 40_000;

/** Starts an instance on the data folder, or else joins the one that is there. Only our own is ours to stop. */
export async function joinOrStart(
  composition: Composition,
  purpose: Purpose,
): Promise<Instance & { joined: boolean }> {
  const { data } = composition;
  for (const giveUpMs = Date.now() + WAIT_MS; Date.now() < giveUpMs; await sleep(50)) {
    const own = await tryStartInstance(composition, purpose);
    if (own) return { ...own, joined: false };
    const advert = readAdvert(data);
    if (advert && (advert.purpose !== "look" || purpose === "look"))
      return { advert, joined: true, stop: async () => {} };
  }
  throw new Fault(
    "UNAVAILABLE",
    `Another process holds ${data.path} but does not answer. Stop it, or choose another --data.`,
  );
}

function comparable(setup: Setup, key: keyof typeof FLAGS): string | undefined {
  const value = setup[key];
  return key === "spaces" && value && existsSync(value) ? realpathSync(value) : value;
}

/** A run must never go to other agents, files or models than the ones that were asked for. */
export function checkFit({ setup, purpose, pid }: Advert, wanted: Setup): void {
  const remedy = "Leave that option out, or use another --data.";
  const refuse = (what: string): never => {
    throw new Fault(
      "INVALID_SETTINGS",
      `The instance on this data folder (process ${pid}) runs with ${what}. ${remedy}`,
    );
  };
  for (const [key, flag] of Object.entries(FLAGS) as [keyof typeof FLAGS, string][]) {
    // What `up` was given holds for whoever does not say. What another `run` was given does not.
    const cares = wanted[key] !== undefined || purpose !== "up";
    if (cares && comparable(wanted, key) !== comparable(setup, key))
      refuse(setup[key] ? `${flag} ${setup[key]}` : `no ${flag}`);
  }
  if (wanted.mode && setup.mode && MODES[wanted.mode] < MODES[setup.mode]) refuse(`--mode ${setup.mode}`);
}
