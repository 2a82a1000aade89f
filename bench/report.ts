import { availableParallelism, cpus } from "node:os";
import type { Figures } from "./measure.ts";
import type { Options } from "./options.ts";
import { type Spread, spreadOf } from "./spread.ts";
import type { SystemName } from "./systems/index.ts";
import type { Sitting } from "./systems/system.ts";
import type { Sample } from "./trial.ts";
import { WORKLOADS, type WorkloadName } from "./workloads/index.ts";

interface Row {
  workload: WorkloadName;
  figure: keyof Figures;
  systems: Partial<Record<SystemName, Spread>>;
  /** Watchbill's median over Restate's. */
  ratio?: number;
}

interface Report {
  machine: { node: string; cores: number; cpu?: string; isolated: boolean };
  options: Options;
  rows: Row[];
  samples: Sample[];
}

const LABELS: Record<keyof Figures, string> = {
  turnsPerSecond: "Turns/s",
  treesPerSecond: "Trees/s",
  cpuMsPerTurn: "CPU ms a turn",
  turnMs: "Turn p50 alone, ms",
  treeMs: "Dispatch to result p50 alone, ms",
  pssMb: "Memory (PSS), MB",
  spansPerTurn: "Spans a turn",
};

const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export function summarise({ options, isolated }: Sitting, samples: Sample[]): Report {
  function row(workload: WorkloadName, figure: keyof Figures): Row {
    const systems: Row["systems"] = {};
    for (const system of options.peers) {
      const rounds = samples.filter((sample) => sample.workload === workload && sample.system === system);
      systems[system] = spreadOf(rounds.map(({ figures }) => figures[figure]));
    }
    const { watchbill, restate } = systems;
    return {
      workload,
      figure,
      systems,
      ratio: watchbill && restate?.median ? watchbill.median / restate.median : undefined,
    };
  }
  return {
    machine: { node: process.version, cores: availableParallelism(), cpu: cpus()[0]?.model, isolated },
    options,
    rows: options.workloads.flatMap((name) => WORKLOADS[name].figures.map((figure) => row(name, figure))),
    samples,
  };
}

function cell(spread: Spread | undefined): string {
  if (!spread?.max) return "";
  return `${digits.format(spread.median)} (${digits.format(spread.min)}–${digits.format(spread.max)})`;
}

export function markdown({ machine, options, rows, samples }: Report): string {
  const { peers, rounds, window, warmup, via, profile } = options;
  const table = [
    ["Workload", "Figure", ...peers, "watchbill ÷ restate"],
    ["---", "---", ...peers.map(() => "--:"), "--:"],
    ...rows.map(({ workload, figure, systems, ratio }) => [
      `\`${workload}\``,
      LABELS[figure],
      ...peers.map((name) => cell(systems[name])),
      ratio?.toFixed(2) ?? "",
    ]),
  ];
  return [
    ...table.map((cells) => `| ${cells.join(" | ")} |`),
    "",
    `Median (min–max). Rounds: ${rounds}, each a window of ${window} s after ${warmup} s of load.`,
    `Node ${machine.node} on ${machine.cores} cores of ${machine.cpu}.`,
    ...new Set(samples.map(({ versions }) => `${versions}.`)),
    ...(peers.includes("watchbill")
      ? [`Watchbill ran with --via ${via}${profile ? ", under the profiler" : ""}.`]
      : []),
  ].join("\n");
}
