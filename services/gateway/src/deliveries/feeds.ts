import { auditTree, isCancelled, Journal, readDecision, readResult, readStarted } from "@watchbill/journal";
import { digestOf, type ServiceContext } from "@watchbill/platform";
import {
  type Address,
  ApprovalRequestSchema,
  addresses,
  FreezesSchema,
  parentOf,
  required,
  rootOf,
  SignedSchema,
  type Started,
  splitName,
} from "@watchbill/protocol";
import { freezeRecord } from "../api/audit.ts";
import { DeliveryError, type Destination, type Notice } from "./contract.ts";

/** A row may be written just before the journal that it points to. */
export class NotStored extends DeliveryError {
  constructor() {
    super("The run's journal does not hold this: not yet, or no longer.");
  }
}

/** A stream that runs write anyway. Its rows only point: a notice is read afresh for every attempt. */
export interface Feed {
  kind: string;
  type: Notice["type"];
  address: Address;
  /** Gives nothing if there is no need to tell this destination. */
  read(context: ServiceContext, about: string, match: Destination["match"]): Promise<Notice | undefined>;
}

function matches({ labels = {}, agents, spaces }: Destination["match"] = {}, root: Started): boolean {
  const agent = root.lineage[0] ?? "";
  const { space, id } = splitName(agent);
  return (
    Object.entries(labels).every(([name, value]) => root.labels[name] === value) &&
    (agents?.some((name) => name === agent || name === id) ?? true) &&
    (spaces?.includes(space) ?? true)
  );
}

/** The time is part of it, because a run's id may be used again once retention has removed the run. */
function noticeId(kind: string, about: string, atMs: number): string {
  return `msg_${digestOf(`${kind} ${about} ${atMs}`).slice(0, 32)}`;
}

function treeFeed(
  feed: Omit<Feed, "read">,
  read: (
    context: ServiceContext,
    about: string,
    base: { id: string; root: Started },
  ) => Promise<Notice | undefined>,
): Feed {
  return {
    ...feed,
    async read(context, about, match) {
      const root = await readStarted(context, rootOf(about));
      if (!root) throw new NotStored();
      if (!matches(match, root)) return undefined;
      return read(context, about, { id: noticeId(feed.kind, about, root.atMs), root });
    },
  };
}

const isPast = (time: string): boolean => Date.parse(time) <= Date.now();

export const FEEDS: Feed[] = [
  treeFeed(
    { kind: "started", type: "run.started", address: addresses.started("*") },
    async (_context, _id, base) => ({ ...base, type: "run.started" }),
  ),

  treeFeed(
    { kind: "finished", type: "run.finished", address: addresses.finished("*") },
    async (context, id, base) => {
      const run = await readResult(context, id);
      if (!run) throw new NotStored();
      return { ...base, type: "run.finished", run };
    },
  ),

  treeFeed(
    { kind: "approval", type: "approval.requested", address: addresses.approval("*") },
    async ({ store }, id, base) => {
      const approval = (await store.last(addresses.approval(id), ApprovalRequestSchema))?.value.approval;
      if (!approval || isPast(approval.expiresAt)) return undefined;
      if ((await readDecision(store, id)) || (await isCancelled(store, id))) return undefined;
      return { ...base, type: "approval.requested", approval };
    },
  ),

  treeFeed(
    { kind: "question", type: "question.asked", address: addresses.question("*") },
    async (context, id, base) => {
      const run = (await Journal.load(context, required(parentOf(id), "run")))?.run;
      const call = run?.calls.find((one) => one.id === id);
      if (run?.finished || call?.outcome) return undefined;
      // An answer is refused until the journal holds the question.
      if (!call?.question) throw new NotStored();
      return { ...base, type: "question.asked", question: call.question };
    },
  ),

  treeFeed(
    { kind: "audit", type: "audit", address: addresses.finished("*") },
    async ({ store }, id, base) => {
      const records = await auditTree(store, id);
      return records.length > 0 ? { ...base, type: "audit", records } : undefined;
    },
  ),

  {
    kind: "freeze",
    type: "audit",
    address: addresses.freezes,
    async read({ store, keys }, seq) {
      const stored = required(await store.next(addresses.freezes, SignedSchema, Number(seq) - 1), "freeze");
      const { change, frozen } = keys.open("gateway", FreezesSchema, stored.value);
      const record = freezeRecord(required(change, "change"), frozen);
      return { id: noticeId("freeze", seq, Date.parse(record.time)), type: "audit", records: [record] };
    },
  },
];

/** The id that ends a row's subject. Freezes share one subject, and go by their place in it. */
export function aboutOf({ subject, seq }: { subject: string; seq: number }): string {
  return subject === addresses.freezes.subject ? String(seq) : subject.slice(subject.lastIndexOf(".") + 1);
}
