import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "@watchbill/protocol";
import { type Figures, measure } from "./measure.ts";
import { startMock } from "./mock/client.ts";
import { FILES } from "./mock/task.ts";
import { Processes } from "./processes.ts";
import { SYSTEMS, type SystemName } from "./systems/index.ts";
import type { Sitting } from "./systems/system.ts";
import { WORKLOADS, type WorkloadName } from "./workloads/index.ts";

interface Trial {
  round: number;
  workload: WorkloadName;
  system: SystemName;
}

export interface Sample extends Trial {
  versions: string;
  figures: Figures;
}

/** For starting, the runs alone and stopping. */
const SPARE_SECONDS = 120;

/** One workload on one system, which gets new processes and an empty store. */
export async function runTrial(sitting: Sitting, trial: Trial, interrupt: AbortSignal): Promise<Sample> {
  const { options, scratch } = sitting;
  const name = `${trial.system}-${trial.workload}-${trial.round}`;
  const folder = join(scratch, name);
  const workspace = join(folder, "workspace");
  mkdirSync(workspace, { recursive: true });
  for (let n = 0; n < FILES.count; n++) writeFileSync(join(workspace, FILES.path(n)), FILES.text);

  const failure = new AbortController();
  const aside = new Processes(folder, failure);
  const measured = new Processes(folder, failure);

  async function sample(): Promise<Sample> {
    const mock = await startMock(aside);
    const site = { ...sitting, name, folder, workspace, mockUrl: mock.url, processes: measured };
    const system = await SYSTEMS[trial.system].start(site);
    const figures = await measure({
      workload: WORKLOADS[trial.workload],
      system,
      mock,
      processes: measured,
      options,
    });
    await system.close?.();
    // The last spans are sent on the way out.
    await measured.stop();
    const { spans, turns } = await mock.tally();
    return { ...trial, versions: system.versions, figures: { ...figures, spansPerTurn: spans / turns } };
  }

  const limitSeconds = options.warmup + options.window + SPARE_SECONDS;
  const timer = setTimeout(
    () => failure.abort(new Error(`No end after ${limitSeconds} s.`)),
    limitSeconds * 1000,
  );
  const ended = new Promise<never>((_, reject) => {
    for (const signal of [interrupt, failure.signal]) signal.onabort = () => reject(signal.reason);
  });
  try {
    return await Promise.race([sample(), ended]);
  } catch (cause) {
    if (interrupt.aborted) throw interrupt.reason;
    throw new Error(`${name} failed: ${messageOf(cause)}\n${aside.log}${measured.log}`, { cause });
  } finally {
    clearTimeout(timer);
    await Promise.all([measured.kill(), aside.kill()]);
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
