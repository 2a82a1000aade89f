import { loadSettings } from "@watchbill/platform";
import { isFault, messageOf } from "@watchbill/protocol";
import { tokensOf } from "../terminal/report.ts";
import type { Written } from "./format.ts";
import { type Played, play } from "./play.ts";
import { type Rig, type RigOptions, startRig } from "./rig.ts";
import { expectsAnything, type Source, stepsOf } from "./scenario.ts";

export interface Result {
  name: string;
  file: string;
  status: "passed" | "failed" | "skipped";
  /** Why it was skipped. */
  reason?: string;
  failures: { line: number; message: string }[];
  seconds: number;
  tokens: number;
  /** Null if the model's price is unknown. */
  costUsd: number | null;
  /** The last run's answer. */
  text: string;
}

function resultOf({ name, file, lineOf }: Source, { misses, runs }: Played, seconds = 0): Result {
  const costs = runs.map(({ usage }) => usage?.costUsd);
  return {
    ...{ name, file, seconds },
    status: misses.length > 0 ? "failed" : "passed",
    failures: misses.map(({ at, message }) => ({ line: lineOf(at), message })),
    tokens: runs.reduce((sum, { usage }) => sum + tokensOf(usage), 0),
    costUsd: costs.every((cost) => cost !== undefined) ? costs.reduce((sum, cost) => sum + cost, 0) : null,
    text: runs.at(-1)?.text ?? "",
  };
}

function whySkipped(written: Written, scripted: boolean): string | undefined {
  if (!expectsAnything(written, { scripted })) return "it expects nothing of a real model";
  const unscripted = stepsOf(written).every(({ replies }) => Object.keys(replies).length === 0);
  return scripted && unscripted ? "it has no replies, so it needs --model" : undefined;
}

/** Scenarios with the same deployment share one instance. */
function deploymentOf({ written }: Source): string {
  return JSON.stringify([
    written?.results !== undefined,
    written?.rules,
    written?.grants,
    written?.resources,
  ]);
}

export async function* runSuite(
  sources: Source[],
  options: RigOptions,
  stopping: AbortSignal,
): AsyncGenerator<Result> {
  const scripted = !options.model;
  // A fallback would be paid for, and scored, in place of the model that was named.
  const models = scripted ? undefined : { ...loadSettings(options.env).models, fallback: undefined };
  let rig: Rig | undefined;
  async function dismantle(): Promise<void> {
    await rig?.stop();
    rig = undefined;
  }

  async function run(source: Source): Promise<Result> {
    const { written, faults, space } = source;
    if (!written) return resultOf(source, { misses: faults, runs: [] });
    const reason = whySkipped(written, scripted);
    if (reason) return { ...resultOf(source, { misses: [], runs: [] }), status: "skipped", reason };
    try {
      // A rate limit counts across runs, and one scenario must not use up another's.
      if (rig?.agents.some(({ hooks }) => hooks.some(({ check }) => check.case === "rateLimit")))
        await dismantle();
      rig ??= await startRig(options, { policy: written, recorded: written.results !== undefined, models });
      const startedMs = Date.now();
      const played = await play(rig, written, { space, scripted, stopping });
      return resultOf(source, played, (Date.now() - startedMs) / 1000);
    } catch (error) {
      // No other scenario would fare better on a machine that cannot start the services.
      if (!rig && !isFault(error, "INVALID_SETTINGS")) throw error;
      await dismantle();
      return resultOf(source, { misses: [{ at: [], message: messageOf(error) }], runs: [] });
    }
  }

  for (const deployment of new Set(sources.map(deploymentOf))) {
    try {
      for (const source of sources)
        if (deploymentOf(source) === deployment && !stopping.aborted) yield await run(source);
    } finally {
      await dismantle();
    }
  }
}
