import { rootOf } from "./ids.ts";

/** What callers see. Everything under "wb." stays inside the services' own account. */
export const publicSubjects = {
  dispatch: "watchbill.dispatch",
  run: "watchbill.run",
  result: (id: string): string => `watchbill.result.${id}`,
  rejected: (id: string): string => `watchbill.rejected.${id}`,
  events: (rootId: string, runId: string): string => `watchbill.events.${rootId}.${runId}`,
};

/** Part of the stored format: changing it would hide every existing tree. */
export const SHARDS = 8;

/** Where one subject is stored. */
export interface Address {
  stream: string;
  subject: string;
  /** Where content too large for one message goes, in pieces. */
  overflow?: Address;
}

export const streams = {
  tree: (shard: number): string => `WATCHBILL_TREES_${shard}`,
  intake: "WATCHBILL_INTAKE",
  work: "WATCHBILL_WORK",
  timers: "WATCHBILL_TIMERS",
  approvals: "WATCHBILL_APPROVALS",
  started: "WATCHBILL_STARTED",
  finished: "WATCHBILL_FINISHED",
  rejections: "WATCHBILL_REJECTIONS",
  definitions: "WATCHBILL_DEFINITIONS",
  rates: "WATCHBILL_RATES",
  freezes: "WATCHBILL_FREEZES",
  questions: "WATCHBILL_QUESTIONS",
  incidents: "WATCHBILL_INCIDENTS",
  deliveries: "WATCHBILL_DELIVERIES",
};

/** Each has its own worker slots, so new trees cannot starve children, nor either of them a cancel. */
export const queues = {
  intake: { stream: streams.intake, subject: "wb.intake" },
  work: { stream: streams.work, subject: "wb.work.run" },
  urgent: { stream: streams.work, subject: "wb.work.urgent" },
  timers: { stream: streams.timers, subject: "wb.timer" },
} satisfies Record<string, Address>;

export type QueueName = keyof typeof queues;

export type TreeRecordKind = "run" | "receipt" | "vote" | "decision" | "cancel";

/** FNV-1a. */
function shardOf(rootId: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < rootId.length; at++) hash = Math.imul(hash ^ rootId.charCodeAt(at), 0x01000193);
  return (hash >>> 16) % SHARDS;
}

function inTree(rootId: string, rest: string): Address {
  const shard = shardOf(rootId);
  const stream = streams.tree(shard);
  const tree = `wb.tree.${shard}.${rootId}`;
  return { stream, subject: `${tree}.${rest}`, overflow: { stream, subject: `${tree}.content` } };
}

const definitions = {
  stream: streams.definitions,
  overflow: { stream: streams.definitions, subject: "wb.definition.content" },
};

export const addresses = {
  record: (kind: TreeRecordKind, id: string): Address => inTree(rootOf(id), `${kind}.${id}`),
  records: (kind: TreeRecordKind | "*", rootId: string): Address => inTree(rootId, `${kind}.*`),
  queue: (name: QueueName, runId: string): Address => ({
    ...queues[name],
    overflow: inTree(rootOf(runId), "").overflow,
  }),
  approval: (id: string): Address => ({ stream: streams.approvals, subject: `wb.approval.${id}` }),
  started: (id: string): Address => ({ stream: streams.started, subject: `wb.started.${id}` }),
  finished: (id: string): Address => ({ stream: streams.finished, subject: `wb.finished.${id}` }),
  question: (id: string): Address => ({ stream: streams.questions, subject: `wb.question.${id}` }),
  /** These two keep only a subject's last record. A key is one or more tokens of a subject. */
  incident: (key: string): Address => ({ stream: streams.incidents, subject: `wb.incident.${key}` }),
  delivery: (key: string): Address => ({ stream: streams.deliveries, subject: `wb.delivery.${key}` }),
  rateWindow: (digest: string): Address => ({ stream: streams.rates, subject: `wb.rate.${digest}` }),
  definition: (digest: string): Address => ({ ...definitions, subject: `wb.definition.digest.${digest}` }),
  currentCatalog: { stream: streams.definitions, subject: "wb.definition.current" } satisfies Address,
  problems: { ...definitions, subject: "wb.definition.problems" } satisfies Address,
  /** When the store was last restored from a backup. It stands with the gateway's own records. */
  restored: { stream: streams.incidents, subject: "wb.incident.restored" } satisfies Address,
  freezes: { stream: streams.freezes, subject: "wb.freezes" } satisfies Address,
  rejections: { stream: streams.rejections, subject: "wb.rejection" } satisfies Address,
};

/** The server announces here that it has stored a new current catalog. */
export const CATALOG_CHANGED = "wb.catalog-changed";

/** `target` is "any" for one replica, "all" for each of them, or the id of one. */
export function rpcSubject(service: string, method: string, target: string): string {
  return `wb.rpc.${service}.${method}.${target}`;
}

/** Each service has its own inbox, so that none can read another's replies. */
export function inboxPrefix(service: string): string {
  return `wb.inbox.${service}`;
}
