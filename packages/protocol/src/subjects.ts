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
  catalog: "WATCHBILL_CATALOG",
};

export const buckets = { definitions: "WATCHBILL_DEFINITIONS", content: "WATCHBILL_CONTENT" };

/** Each has its own worker slots, so new trees cannot starve children, nor either of them a cancel. */
export const queues = {
  intake: { stream: streams.intake, subject: "wb.intake" },
  work: { stream: streams.work, subject: "wb.work.run" },
  urgent: { stream: streams.work, subject: "wb.work.urgent" },
  timers: { stream: streams.timers, subject: "wb.timer" },
} satisfies Record<string, Address>;

export type QueueName = keyof typeof queues;

export type TreeRecordKind = "run" | "receipt" | "decision" | "cancel";

/** FNV-1a. */
function shardOf(rootId: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < rootId.length; at++) hash = Math.imul(hash ^ rootId.charCodeAt(at), 0x01000193);
  return (hash >>> 16) % SHARDS;
}

function inTree(rootId: string, rest: string): Address {
  const shard = shardOf(rootId);
  return { stream: streams.tree(shard), subject: `wb.tree.${shard}.${rootId}.${rest}` };
}

export const addresses = {
  record: (kind: TreeRecordKind, id: string): Address => inTree(rootOf(id), `${kind}.${id}`),
  records: (kind: TreeRecordKind | "*", rootId: string): Address => inTree(rootId, `${kind}.*`),
  approval: (id: string): Address => ({ stream: streams.approvals, subject: `wb.approval.${id}` }),
  started: (id: string): Address => ({ stream: streams.started, subject: `wb.started.${id}` }),
  finished: (id: string): Address => ({ stream: streams.finished, subject: `wb.finished.${id}` }),
  rejections: { stream: streams.rejections, subject: "wb.rejection" } satisfies Address,
  catalog: { stream: streams.catalog, subject: "wb.catalog" } satisfies Address,
};

/** `target` is "any" for one replica, "all" for each of them, or the id of one. */
export function rpcSubject(service: string, method: string, target: string): string {
  return `wb.rpc.${service}.${method}.${target}`;
}
