import {
  AckPolicy,
  type ConsumerConfig,
  type ConsumerInfo,
  DeliverPolicy,
  DiscardPolicy,
  JetStreamApiError,
  RetentionPolicy,
  type StreamConfig,
} from "@nats-io/jetstream";
import { nanos } from "@nats-io/transport-node";
import {
  type Address,
  addresses,
  CATALOG_CHANGED,
  publicSubjects,
  type QueueName,
  queues,
  SHARDS,
  streams,
} from "@watchbill/protocol";
import type { Bus } from "./bus.ts";
import type { Settings } from "./settings.ts";

type Layout = Partial<StreamConfig> & { name: string };

/** Lets a later release see what it has to migrate. */
const FORMAT = { "watchbill.format": "1" };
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

/** Creates the streams that are missing. Any service may be the first to start. */
export async function ensureStreams(bus: Bus, settings: Settings): Promise<void> {
  const existing = new Set<string>();
  for await (const name of bus.manager.streams.names()) existing.add(name);
  if (STREAM_NAMES.every((name) => existing.has(name))) return;

  const { limitBytes } = await storageUse(bus, settings);
  const { replicas } = settings.storage;
  for (const layout of layouts(limitBytes).filter(({ name }) => !existing.has(name))) {
    await bus.manager.streams
      .add({ ...layout, num_replicas: replicas, metadata: FORMAT })
      .catch((error: unknown) => {
        if (!(error instanceof JetStreamApiError && error.code === STREAM_NAME_IN_USE)) throw error;
      });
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
  return ensureDurable(bus, { stream, name }, { fixed, tunable: { ack_wait: nanos(leaseMs) } });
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
  return ensureDurable(bus, { stream: address.stream, name }, { fixed, tunable });
}
