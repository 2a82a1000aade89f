// Runs the rounds and prints the report. This process is the load generator for every system.
import { messageOf, required } from "@watchbill/protocol";
import { markdown, summarise } from "./report.ts";
import type { Sitting } from "./systems/system.ts";
import { runTrial, type Sample } from "./trial.ts";

const sitting: Sitting = JSON.parse(required(process.argv[2], "sitting"));
const { peers, workloads, rounds, json } = sitting.options;

const stopping = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
  process.on(signal, () => stopping.abort(new Error("Interrupted.")));

try {
  const samples: Sample[] = [];
  for (let round = 1; round <= rounds; round++) {
    for (const workload of workloads) {
      // The order alternates, so that a machine that drifts favours nobody.
      for (const system of round % 2 ? peers : peers.toReversed()) {
        stopping.signal.throwIfAborted();
        console.error(`Round ${round} of ${rounds}: ${workload} on ${system}`);
        samples.push(await runTrial(sitting, { round, workload, system }, stopping.signal));
      }
    }
  }
  const report = summarise(sitting, samples);
  console.log(json ? JSON.stringify(report, null, 2) : markdown(report));
} catch (error) {
  console.error(messageOf(error));
  // An abandoned trial may still hold timers and sockets. Its processes have ended.
  process.exit(1);
}
