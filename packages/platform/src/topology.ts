import {
  AckPolicy,
  type ConsumerConfig,
  type ConsumerInfo,
  DeliverPolicy,
  DiscardPolicy,
  JetStreamApiError,
  RetentionPolicy,
  type StreamConfig,
  type StreamInfo,
} from "@nats-io/jetstream";
import { nanos } from "@nats-io/transport-node";
import {
  type Address,
  addresses,
  CATALOG_CHANGED,
  Fault,
  messageOf,
  publicSubjects,
  type QueueName,
  queues,
  SHARDS,
  streams,
} from "@watchbill/protocol";
import type { Bus } from "./bus.ts";
import type { Log } from "./log.ts";
import { persist } from "./persist.ts";
import type { Settings } from "./settings.ts";
import { isPassing } from "./streams.ts";

type Layout = Partial<StreamConfig> & { name: string };

/** Of all that is stored. It goes up when an older release could no longer read or write it safely. */
export const FORMAT = 1;
const FORMAT_KEY = "watchbill.format";
/** How long a start waits for a cluster to form. */
const ELECTION_MS = 120_000;
const NO_PEERS = 10005;
/** For the account, and for the server. */
const NOT_ENABLED = [10039, 10076];
const MIB = 2 ** 20;
const STREAM_NAME_IN_USE = 10058;
const CONSUMER_DIFFERS = 10148;

/**
 * A full stream refuses cancels and final entries too, and then nothing can finish. So only what
 * callers write to has a cap, and nothing has an age limit.
 */
function layouts(storageBytes: number): Layout[] {
  const queue = { retention: RetentionPolicy.Workqueue };
  return [
    ...Array.from({ length: SHARDS }, (_, shard) => ({
      name: streams.tree(shard),
      subjects: [`wb.tree.${shard}.>`],
    })),
    {
      ...queue,
      name: streams.intake,
      subjects: [publicSubjects.dispatch, queues.intake.subject],
      max_bytes: Math.min(256 * MIB, Math.floor(storageBytes / 16)),
      discard: DiscardPolicy.New,
      // The shortest that the server allows: a caller's Nats-Msg-Id would hide a conflict from us.
      duplicate_window: nanos(100),
    },
    { ...queue, name: streams.work, subjects: [queues.work.subject, queues.urgent.subject] },
    { ...queue, name: streams.timers, subjects: [queues.timers.subject] },
    { name: streams.approvals, subjects: [addresses.approval("*").subject] },
    { name: streams.rates, subjects: [addresses.rateWindow("*").subject], max_msgs_per_subject: 1 },
    {
      name: streams.questions,
      subjects: [addresses.question("*").subject],
      max_bytes: Math.min(32 * MIB, Math.floor(storageBytes / 64)),
    },
    { name: streams.incidents, subjects: [addresses.incident(">").subject], max_msgs_per_subject: 1 },
    { name: streams.deliveries, subjects: [addresses.delivery(">").subject], max_msgs_per_subject: 1 },
    { name: streams.freezes, subjects: [addresses.freezes.subject] },
    { name: streams.started, subjects: [addresses.started("*").subject] },
    { name: streams.finished, subjects: [addresses.finished("*").subject] },
    {
      name: streams.rejections,
      subjects: [addresses.rejections.subject],
      max_bytes: Math.min(32 * MIB, Math.floor(storageBytes / 32)),
    },
    {
      name: streams.definitions,
      subjects: ["wb.definition.>"],
      republish: { src: addresses.currentCatalog.subject, dest: CATALOG_CHANGED },
    },
  ];
}

export const STREAM_NAMES: string[] = layouts(0).map(({ name }) => name);

/** The setting, or the NATS account's own limit if that is lower. */
export async function storageUse(
  bus: Bus,
  settings: Settings,
): Promise<{ usedBytes: number; limitBytes: number }> {
  const { storage, limits } = await bus.manager.getAccountInfo();
  const account = limits.max_storage > 0 ? limits.max_storage : Number.POSITIVE_INFINITY;
  return { usedBytes: storage, limitBytes: Math.min(account, settings.storage.maxBytes) };
}

/** Throws if what is stored there is of a format that this release does not know. */
export function checkFormat(format: unknown, where: string): void {
  if (Number(format) <= FORMAT) return;
  throw new Fault(
    "INVALID_SETTINGS",
    `${where} has format ${format}, and this release of Watchbill knows only up to ${FORMAT}. Use the release that wrote it, or a newer one.`,
  );
}

/** The streams that exist. Throws if one has a newer format. */
export async function listStreams(bus: Bus): Promise<StreamInfo[]> {
  const found: StreamInfo[] = [];
  for await (const info of bus.manager.streams.list()) {
    const { name, metadata } = info.config;
    if (!name.startsWith("WATCHBILL_")) continue;
    checkFormat(metadata?.[FORMAT_KEY] ?? FORMAT, `The stream ${name}`);
    if (STREAM_NAMES.includes(name)) found.push(info);
  }
  return found;
}

/** A stream that is not as the settings would make it. */
export interface Drift {
  stream: string;
  found: Pick<StreamConfig, "num_replicas" | "max_bytes">;
  wanted: Drift["found"];
}

export function driftOf(found: StreamInfo[], replicas: number, limitBytes: number): Drift[] {
  return layouts(limitBytes).flatMap(({ name, max_bytes = -1 }) => {
    const config = found.find((info) => info.config.name === name)?.config;
    if (!config || (config.num_replicas === replicas && config.max_bytes === max_bytes)) return [];
    const has = { num_replicas: config.num_replicas, max_bytes: config.max_bytes };
    return [{ stream: name, found: has, wanted: { num_replicas: replicas, max_bytes } }];
  });
}

/** A cluster that is still choosing its leaders answers late, with a 503, or not at all. */
function onceLed<T>(bus: Bus, attempt: () => Promise<T>, log?: Log): Promise<T> {
  let told = false;
  const passing = (error: unknown): boolean => {
    const waits =
      error instanceof JetStreamApiError
        ? (error.status === 503 && !NOT_ENABLED.includes(error.code)) || error.code === NO_PEERS
        : isPassing(bus, error) && (!(error instanceof Fault) || error.code === "UNAVAILABLE");
    if (waits && !told) log?.warn(`waiting for JetStream: ${messageOf(error)}`);
    told = true;
    return waits;
  };
  return persist(attempt, { passing, forMs: ELECTION_MS });
}

async function addMissing(bus: Bus, settings: Settings, given?: number): Promise<Drift[]> {
  const found = await listStreams(bus);
  const { limitBytes } = await storageUse(bus, settings);
  const replicas = given ?? settings.storage.replicas;
  const missing = layouts(limitBytes).filter(({ name }) => !found.some(({ config }) => config.name === name));
  for (const layout of missing) {
    await bus.manager.streams
      .add({ ...layout, num_replicas: replicas, metadata: { [FORMAT_KEY]: String(FORMAT) } })
      .catch((error: unknown) => {
        if (!(error instanceof JetStreamApiError && error.code === STREAM_NAME_IN_USE)) throw error;
        // A stream with no leader is not listed, and its format must be seen before anything is written.
        throw new Fault("UNAVAILABLE", `The stream ${layout.name} has no leader.`);
      });
  }
  return driftOf(found, replicas, limitBytes);
}

/** Creates the streams that are missing, and gives those that differ. Any service may be the first to start. */
export async function ensureStreams(
  bus: Bus,
  settings: Settings,
  { log, replicas }: { log?: Log; replicas?: number } = {},
): Promise<Drift[]> {
  try {
    return await onceLed(bus, () => addMissing(bus, settings, replicas), log);
  } catch (cause) {
    if (cause instanceof Fault) throw cause;
    throw new Fault(
      "UNAVAILABLE",
      `The streams cannot be set up: ${messageOf(cause)}. Check that NATS has a leader, room, and as many servers as storage.replicas (${settings.storage.replicas}), and that this user has its rights.`,
      { cause },
    );
  }
}

/** `tunable` is what an existing consumer is brought into line with. */
async function ensureDurable(
  bus: Bus,
  { stream, name }: { stream: string; name: string },
  { fixed, tunable }: Record<"fixed" | "tunable", Partial<ConsumerConfig>>,
): Promise<ConsumerInfo> {
  try {
    return await bus.manager.consumers.add(stream, {
      ...fixed,
      ...tunable,
      durable_name: name,
      ack_policy: AckPolicy.Explicit,
      // A message that was put back counts as pending, so any limit would in time stop all delivery.
      max_ack_pending: -1,
    });
  } catch (error) {
    if (!(error instanceof JetStreamApiError && error.code === CONSUMER_DIFFERS)) throw error;
    return bus.manager.consumers.update(stream, name, tunable);
  }
}

export function ensureConsumer(bus: Bus, name: QueueName, leaseMs: number): Promise<ConsumerInfo> {
  const { stream, subject } = queues[name];
  // The intake also takes the public subject.
  const fixed = { filter_subject: name === "intake" ? undefined : subject };
  const tunable = { ack_wait: nanos(leaseMs) };
  return onceLed(bus, () => ensureDurable(bus, { stream, name }, { fixed, tunable }));
}

export interface Follower {
  name: string;
  address: Address;
  /** Where it begins, if the name is new. */
  from: "start" | "now";
  /** The server forgets a name that nobody has followed under for this long. */
  forgetMs: number;
}

export function ensureFollower(
  bus: Bus,
  { name, address, from, forgetMs }: Follower,
  leaseMs: number,
): Promise<ConsumerInfo> {
  const fixed = {
    filter_subject: address.subject,
    deliver_policy: from === "now" ? DeliverPolicy.New : DeliverPolicy.All,
  };
  const tunable = { ack_wait: nanos(leaseMs), inactive_threshold: nanos(forgetMs) };
  return onceLed(bus, () => ensureDurable(bus, { stream: address.stream, name }, { fixed, tunable }));
}
