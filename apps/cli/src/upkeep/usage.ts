import { type Drift, driftOf, listStreams, STREAM_NAMES, storageUse } from "@watchbill/platform";
import { addresses, ListedSchema, streams } from "@watchbill/protocol";
import type { Access } from "./access.ts";

export interface Usage {
  /** Over all replicas. */
  usedBytes: number;
  limitBytes: number;
  retentionDays: number;
  runs: number;
  finishedRuns: number;
  oldestFinishedAt?: string;
  streams: { name: string; messages: number; bytes: number; maxBytes?: number; replicas: number }[];
  missing: string[];
  drift: Drift[];
}

export async function readUsage({ bus, store, settings }: Access): Promise<Usage> {
  const found = await listStreams(bus);
  const use = await storageUse(bus, settings);
  const count = (name: string): number =>
    found.find(({ config }) => config.name === name)?.state.messages ?? 0;
  const finishedRuns = count(streams.finished);
  const oldest = finishedRuns > 0 ? await store.next(addresses.finished("*"), ListedSchema, 0) : undefined;
  return {
    ...use,
    retentionDays: settings.storage.retentionDays,
    runs: count(streams.started),
    finishedRuns,
    oldestFinishedAt: oldest && new Date(oldest.value.atMs).toISOString(),
    streams: found.map(({ config, state }) => ({
      name: config.name,
      messages: state.messages,
      bytes: state.bytes,
      maxBytes: config.max_bytes > 0 ? config.max_bytes : undefined,
      replicas: config.num_replicas,
    })),
    missing: STREAM_NAMES.filter((name) => !found.some(({ config }) => config.name === name)),
    drift: driftOf(found, settings.storage.replicas, use.limitBytes),
  };
}

export function size(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

export function describeUse({ usedBytes, limitBytes }: Usage): string {
  const percent = Math.floor((100 * usedBytes) / limitBytes);
  return `${size(usedBytes)} of ${size(limitBytes)} (${percent}%); new runs are refused from 75%`;
}

export function describeDrift({ stream, found, wanted }: Drift): string {
  const changes = [
    found.num_replicas !== wanted.num_replicas &&
      `replicas from ${found.num_replicas} to ${wanted.num_replicas}`,
    found.max_bytes !== wanted.max_bytes &&
      `limit from ${size(found.max_bytes)} to ${size(wanted.max_bytes)}`,
  ];
  return `${stream}: ${changes.filter(Boolean).join(", ")}`;
}
