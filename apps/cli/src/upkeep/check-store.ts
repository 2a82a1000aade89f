import { type Bus, callRoll, FORMAT, listStreams, STREAM_NAMES } from "@watchbill/platform";
import { type QueueName, queues } from "@watchbill/protocol";
import type { Invocation } from "../commands/invocation.ts";
import { type Access, withStore } from "./access.ts";
import { type Finding, failed, finding } from "./finding.ts";
import { describeDrift, describeUse, readUsage } from "./usage.ts";

const STUCK_SECONDS = 60;

async function checkCopies(bus: Bus): Promise<Finding> {
  const found = await listStreams(bus);
  const behind = found.filter(({ config, cluster }) => {
    const copies = cluster?.replicas?.filter(({ current, offline }) => current && !offline).length ?? 0;
    return config.num_replicas > 1 && (!cluster?.leader || copies + 1 < config.num_replicas);
  });
  const counts = [...new Set(found.map(({ config }) => config.num_replicas))].join(" or ");
  return finding(
    "replicas",
    behind.length === 0,
    behind.length === 0
      ? `${counts} of each stream`
      : `behind or away for ${behind.map(({ config }) => config.name).join(", ")}`,
    "Bring back the NATS servers that are down, and let them catch up before stopping another.",
  );
}

async function checkQueue({ manager }: Bus, name: QueueName): Promise<Finding> {
  const { stream, subject } = queues[name];
  const consumer = (await manager.consumers.list(stream).next()).find((one) => one.name === name);
  // The intake also takes the public subject.
  const next = {
    seq: (consumer?.delivered.stream_seq ?? 0) + 1,
    next_by_subj: name === "intake" ? ">" : subject,
  };
  const oldest = await manager.streams.getMessage(stream, next);
  const seconds = oldest ? Math.round((Date.now() - oldest.time.getTime()) / 1000) : 0;
  return finding(
    `queue ${name}`,
    seconds < STUCK_SECONDS,
    oldest ? `the oldest message has waited ${seconds} s for an operator` : "nothing waits for an operator",
    "Start an operator. If all are busy, add one or raise operator.slots.",
  );
}

async function* findings(access: Access): AsyncGenerator<Finding> {
  const { bus, settings } = access;
  yield { name: "nats", ok: true, detail: `version ${bus.nats.info?.version}, with JetStream` };
  const usage = await readUsage(access);
  const { missing, drift } = usage;
  yield finding(
    "streams",
    missing.length === 0,
    missing.length === 0
      ? `all ${STREAM_NAMES.length}, in format ${FORMAT}`
      : `missing or leaderless: ${missing.join(", ")}`,
    "Start any service, which creates them. In a cluster, most of the NATS servers must be up.",
  );
  if (missing.length === 0) {
    yield await checkCopies(bus);
    // Without the deployment's file, there is nothing to compare with.
    if (settings.file) {
      const detail = drift.map(describeDrift).join("\n") || "the streams match them";
      yield finding("storage settings", drift.length === 0, detail, "Run `watchbill storage apply`.");
    }
    yield finding(
      "storage",
      usage.usedBytes < 0.75 * usage.limitBytes,
      describeUse(usage),
      "Run `watchbill storage prune --older-than DAYS`, or raise storage.maxBytes and the limit of NATS.",
    );
    for (const name of Object.keys(queues) as QueueName[]) yield await checkQueue(bus, name);
  }
  for (const [name, count] of await callRoll(bus))
    yield finding(
      name,
      count > 0,
      `replicas that answer: ${count}`,
      `Start \`watchbill serve ${name}\`, or read its log.`,
    );
}

export async function checkStore(invocation: Invocation): Promise<Finding[]> {
  const found: Finding[] = [];
  try {
    await withStore(invocation, async (access) => {
      for await (const one of findings(access)) found.push(one);
    });
  } catch (error) {
    found.push(
      failed(found.length > 0 ? "streams" : "nats", error, "The rest is checked once this is put right."),
    );
  }
  return found.map((one) => (one.name === "gateway" ? { ...one, name: "gateway on NATS" } : one));
}
