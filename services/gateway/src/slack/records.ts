import { setTimeout as sleep } from "node:timers/promises";
import { create } from "@bufbuild/protobuf";
import { readStarted } from "@watchbill/journal";
import { digestOf } from "@watchbill/platform";
import {
  type Address,
  addresses,
  type SlackRecord,
  SlackRecordSchema,
  type Started,
} from "@watchbill/protocol";
import type { SlackContext, Visit } from "./context.ts";
import { within } from "./deadline.ts";

export type Root = Pick<Started, "id" | "atMs">;
type Fields = Partial<Omit<SlackRecord, "$typeName">>;

interface Attempt {
  /** An earlier attempt may have had its effect. */
  repeated: boolean;
  record: SlackRecord;
  /** Aborts well before another gateway may take over. */
  signal: AbortSignal;
  /** Leaves word for the next attempt. It throws if that has begun. */
  note(fields: Fields): Promise<void>;
}

const ATTEMPT_MS = 10_000;
const LEASE_MS = 15_000;
const POLL_MS = 100;

/** Any values, as one token of a subject. */
export function tokenOf(...parts: (string | number)[]): string {
  return digestOf(JSON.stringify(parts)).slice(0, 32);
}

/** The start time is part of it, since an id can be used again once its run is forgotten. */
export function rootToken({ id, atMs }: Root): string {
  return tokenOf(id, atMs);
}

export function addressOf({ channel }: Visit, key: string): Address {
  return addresses.delivery(`slack.${channel}.${key}`);
}

export async function read(visit: Visit, key: string): Promise<SlackRecord | undefined> {
  return (await visit.store.last(addressOf(visit, key), SlackRecordSchema))?.value;
}

/** Changes a record, unless `change` gives nothing. */
export async function revise(
  visit: Visit,
  key: string,
  change: (record: SlackRecord) => Fields | undefined,
): Promise<void> {
  const address = addressOf(visit, key);
  for (;;) {
    const stored = await visit.store.last(address, SlackRecordSchema);
    const record = stored?.value ?? create(SlackRecordSchema);
    const fields = change(record);
    if (!fields) return;
    const value = { ...record, ...fields };
    if (await visit.store.append(address, SlackRecordSchema, { value, afterSeq: stored?.seq ?? 0 })) return;
  }
}

/** Lets one gateway at a time attempt something, until one has done it. The others wait, and get its record. */
export async function once(
  visit: Visit,
  { key, root }: { key: string; root: Root },
  attempt: (given: Attempt) => Promise<Fields>,
): Promise<SlackRecord> {
  const address = addressOf(visit, key);
  for (; ; await sleep(POLL_MS, undefined, { signal: visit.signal })) {
    const stored = await visit.store.last(address, SlackRecordSchema);
    let seq = stored?.seq ?? 0;
    let record =
      stored?.value ?? create(SlackRecordSchema, { runId: root.id, runAtMs: root.atMs, firstMs: Date.now() });
    if (record.done) return record;
    if (record.leaseMs > Date.now()) continue;

    const write = async (fields: Fields): Promise<boolean> => {
      const value = { ...record, ...fields };
      const next = await visit.store.append(address, SlackRecordSchema, { value, afterSeq: seq });
      if (next) [seq, record] = [next, value];
      return next !== undefined;
    };
    const note = async (fields: Fields): Promise<void> => {
      if (!(await write(fields))) throw new Error("Another gateway has taken this over.");
    };
    const signal = within(visit.signal, ATTEMPT_MS);
    if (!(await write({ leaseMs: Date.now() + LEASE_MS }))) continue;
    try {
      const fields = await attempt({ repeated: stored !== undefined, record, signal, note });
      if (await write({ ...fields, done: true })) return record;
    } catch (error) {
      // What was cut off may still be on its way, so then the lease runs its course.
      if (!signal.aborted) await write({ leaseMs: 0 });
      throw error;
    }
  }
}

export async function isKept(context: SlackContext, { runId, runAtMs }: SlackRecord): Promise<boolean> {
  return (await readStarted(context, runId))?.atMs === runAtMs;
}

/** Forgets what belongs to runs that are no longer kept. */
export async function sweep(context: SlackContext, signal: AbortSignal): Promise<void> {
  const all = addresses.delivery("slack.>");
  for await (const { subject, value } of context.store.oldestFirst(all, SlackRecordSchema)) {
    if (signal.aborted) return;
    if (!(await isKept(context, value))) await context.store.remove({ ...all, subject });
  }
}
