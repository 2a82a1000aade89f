import { JetStreamApiCodes, JetStreamApiError } from "@nats-io/jetstream";
import type { Gauge, ServiceContext } from "@watchbill/platform";
import { addresses, type QueueName, queues, rootOf, streams, WorkSchema } from "@watchbill/protocol";

/** Beyond this many messages, the rest are taken to belong to trees in the same proportion. */
const SAMPLE_MAX = 200;

interface Backlog {
  queue: QueueName;
  depth: number;
  leases: number;
  ageSeconds: number;
}

async function countOn({ bus }: ServiceContext, stream: string, subject: string): Promise<number> {
  const { state } = await bus.manager.streams.info(stream, { subjects_filter: subject });
  return Object.values(state.subjects ?? {}).reduce((sum, count) => sum + count, 0);
}

async function readBacklog(context: ServiceContext, queue: QueueName): Promise<Backlog> {
  const { manager } = context.bus;
  const { stream } = queues[queue];
  // The intake also takes the public subject.
  const subject = queue === "intake" ? ">" : queues[queue].subject;
  const consumer = await manager.consumers.info(stream, queue).catch((error: unknown) => {
    // No operator has ever started, so all of it waits.
    if (error instanceof JetStreamApiError && error.code === JetStreamApiCodes.ConsumerNotFound)
      return undefined;
    throw error;
  });
  const depth = consumer?.num_pending ?? (await countOn(context, stream, subject));
  const next = { seq: (consumer?.delivered.stream_seq ?? 0) + 1, next_by_subj: subject };
  const oldest = depth > 0 ? await manager.streams.getMessage(stream, next) : undefined;
  const ageSeconds = oldest ? Math.max(0, Date.now() - oldest.time.getTime()) / 1000 : 0;
  return { queue, depth, leases: consumer?.num_ack_pending ?? 0, ageSeconds };
}

/** How many trees have a child or an input on the work queues. */
async function countWorking({ bus, store }: ServiceContext): Promise<number> {
  const { messages, last_seq } = (await bus.manager.streams.info(streams.work)).state;
  const roots = new Set<string>();
  let seen = 0;
  for await (const { seq, value } of store.oldestFirst({ stream: streams.work, subject: ">" }, WorkSchema)) {
    roots.add(rootOf(value.runId));
    if (++seen === SAMPLE_MAX) return Math.round(roots.size * Math.max(1, messages / seen));
    if (seq >= last_seq) break;
  }
  return roots.size;
}

/** A tree with work to do always has a message behind it, so the other open ones wait, and none of those is read. */
async function countTrees(context: ServiceContext, intake: Backlog): Promise<Gauge["series"]> {
  const rows = async ({ stream }: { stream: string }): Promise<number> =>
    (await context.bus.manager.streams.info(stream)).state.messages;
  const [started, finished, admitted, working] = await Promise.all([
    rows(addresses.started("*")),
    rows(addresses.finished("*")),
    countOn(context, streams.intake, queues.intake.subject),
    countWorking(context),
  ]);
  // What a gateway admits is listed while it is still queued. What is published on NATS is not.
  const begun = Math.max(0, started - finished - Math.min(admitted, intake.depth));
  const running = Math.min(begun, intake.leases + working);
  return [
    [intake.depth, { state: "queued" }],
    [running, { state: "running" }],
    [begun - running, { state: "waiting" }],
  ];
}

export async function queueGauges(context: ServiceContext): Promise<Gauge[]> {
  const backlogs = await Promise.all([
    readBacklog(context, "intake"),
    readBacklog(context, "work"),
    readBacklog(context, "urgent"),
  ]);
  const each = (field: Exclude<keyof Backlog, "queue">): Gauge["series"] =>
    backlogs.map((backlog) => [backlog[field], { queue: backlog.queue }]);
  return [
    {
      name: "watchbill.queue.depth",
      unit: "{message}",
      description: "Messages that no operator has taken yet",
      series: each("depth"),
    },
    {
      name: "watchbill.queue.age",
      unit: "s",
      description: "How long the oldest of them has waited",
      series: each("ageSeconds"),
    },
    {
      name: "watchbill.queue.leases",
      unit: "{message}",
      description: "Messages that an operator holds or has put back",
      series: each("leases"),
    },
    {
      name: "watchbill.runs",
      unit: "{run}",
      description: "Trees that have not finished",
      series: await countTrees(context, backlogs[0]),
    },
  ];
}
