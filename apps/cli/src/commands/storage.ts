import { prune } from "@watchbill/operator";
import { listStreams } from "@watchbill/platform";
import { Fault, messageOf } from "@watchbill/protocol";
import { print, printData, table } from "../terminal/output.ts";
import { withStore } from "../upkeep/access.ts";
import { describeDrift, describeUse, readUsage, size } from "../upkeep/usage.ts";
import type { Invocation } from "./invocation.ts";

export async function showStorage(invocation: Invocation): Promise<number> {
  const usage = await withStore(invocation, readUsage);
  if (invocation.json) {
    printData(usage);
    return 0;
  }
  const { runs, finishedRuns, oldestFinishedAt, retentionDays, drift, missing } = usage;
  const rows = usage.streams.map(({ name, messages, bytes, maxBytes, replicas }) =>
    [name, messages, size(bytes), maxBytes ? size(maxBytes) : "", replicas].map(String),
  );
  print(`Used: ${describeUse(usage)}.`);
  print(`Runs: ${runs}, of which ${finishedRuns} have finished. Those are kept for ${retentionDays} days.`);
  if (oldestFinishedAt) print(`The oldest finished at ${oldestFinishedAt}.`);
  print(`\n${table([["STREAM", "MESSAGES", "SIZE", "LIMIT", "REPLICAS"], ...rows])}`);
  if (missing.length > 0) print(`\nMissing, or without a leader: ${missing.join(", ")}.`);
  if (drift.length > 0)
    print(
      `\nUnder these settings, \`watchbill storage apply\` would change:\n${drift.map(describeDrift).join("\n")}`,
    );
  return 0;
}

export async function pruneStorage(invocation: Invocation & { olderThan: string }): Promise<number> {
  if (!/^\d+(\.\d+)?$/.test(invocation.olderThan))
    throw new Fault("INVALID_REQUEST", "--older-than: use a number of days, such as 7 or 0.5.");
  const removed = await withStore(invocation, async ({ bus, store }) => {
    await listStreams(bus);
    return prune(store, Number(invocation.olderThan) * 24 * 3_600_000);
  });
  if (invocation.json) printData({ removed });
  else print(`Finished runs removed, with all below them: ${removed}.`);
  return 0;
}

export function applyStorage(invocation: Invocation): Promise<number> {
  return withStore(invocation, async (access) => {
    const { drift, streams } = await readUsage(access);
    // With no settings file, the default of one replica would quietly strip a cluster of its copies.
    if (!access.settings.file && !access.data)
      throw new Fault("INVALID_SETTINGS", "Set WATCHBILL_CONFIG to the deployment's settings file.");
    for (const { stream, wanted } of drift) {
      const bytes = streams.find(({ name }) => name === stream)?.bytes ?? 0;
      if (wanted.max_bytes > 0 && bytes > wanted.max_bytes) {
        const loss = `${stream} holds ${size(bytes)}, and a limit of ${size(wanted.max_bytes)} would drop some.`;
        throw new Fault("CONFLICT", `${loss} Raise storage.maxBytes.`);
      }
    }
    for (const one of drift) {
      await access.bus.manager.streams.update(one.stream, one.wanted).catch((error: unknown) => {
        const remedy = "NATS needs a server, with room, for each of storage.replicas.";
        throw new Fault(
          "INVALID_SETTINGS",
          `${one.stream} cannot be changed: ${messageOf(error)}. ${remedy}`,
        );
      });
      print(describeDrift(one));
    }
    print("The streams match the settings.");
    return 0;
  });
}
