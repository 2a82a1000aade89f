import { create } from "@bufbuild/protobuf";
import type { ServiceContext } from "@watchbill/platform";
import {
  type Address,
  addresses,
  type Batch,
  BatchSchema,
  type Entry,
  type Started,
  splitName,
} from "@watchbill/protocol";
import { agentOf } from "./describe.ts";
import { type EntryInit, entry } from "./entry.ts";
import { eventsOf, publishEvent } from "./events.ts";
import { fold } from "./fold.ts";
import { freshState, type RunState } from "./state.ts";

export interface StoredBatch {
  started: Started;
  batch: Batch;
  /** Whether the run had gone over to its fallback model before this batch. */
  fellBack: boolean;
}

interface Context extends Pick<ServiceContext, "store" | "bus"> {
  /** Hears of each batch that this process has stored, once. */
  onStored?(stored: StoredBatch): void;
}

function fallsBack({ kind }: Entry): boolean {
  return kind.case === "modelFailed" && kind.value.fallsBack;
}

/** One run's entries. Every append names the last one that it has seen, so only one writer can go on. */
export class Journal {
  readonly run: RunState;
  /** The operator that wrote last, if any has. */
  owner = "";
  readonly #context: Context;
  readonly #address: Address;
  #seq = 0;
  #unstored: Entry[] = [];

  private constructor(context: Context, started: Started) {
    this.#context = context;
    this.#address = addresses.record("run", started.id);
    this.run = freshState(started);
  }

  /** A journal whose first commit fails if the run exists. */
  static begin(context: Context, started: Started): Journal {
    const journal = new Journal(context, started);
    journal.record({ case: "started", value: started });
    return journal;
  }

  static async load(context: Context, runId: string): Promise<Journal | undefined> {
    let journal: Journal | undefined;
    for await (const { seq, value } of context.store.oldestFirst(
      addresses.record("run", runId),
      BatchSchema,
    )) {
      const first = value.entries[0]?.kind;
      if (first?.case === "started") journal = new Journal(context, first.value);
      if (!journal) break;
      for (const stored of value.entries) fold(journal.run, stored);
      journal.#seq = seq;
      journal.owner = value.owner;
    }
    return journal;
  }

  get isStored(): boolean {
    return this.#unstored.length === 0;
  }

  /** Folds an entry at once. It is not safe to act on until it has been committed. */
  record(kind: EntryInit): void {
    const recorded = entry(kind);
    fold(this.run, recorded);
    this.#unstored.push(recorded);
  }

  /** Appends what has been recorded. False: somebody else wrote first, and this copy is of no more use. */
  async commit(owner: string): Promise<boolean> {
    const agentId = splitName(agentOf(this.run.started)).id;
    const value = create(BatchSchema, {
      entries: this.#unstored.splice(0),
      owner,
      agentId,
      atMs: Date.now(),
    });
    const fellBack = this.run.fellBack && !value.entries.some(fallsBack);
    const seq = await this.#context.store.append(this.#address, BatchSchema, { value, afterSeq: this.#seq });
    if (seq === undefined) return false;
    this.#seq = seq;
    this.owner = owner;
    for (const event of eventsOf(this.run.started.id, value)) publishEvent(this.#context.bus, event);
    this.#context.onStored?.({ started: this.run.started, batch: value, fellBack });
    return true;
  }
}

/** A run's first entry, without reading the rest. */
export async function readStarted({ store }: Context, runId: string): Promise<Started | undefined> {
  const first = (await store.next(addresses.record("run", runId), BatchSchema, 0))?.value.entries[0]?.kind;
  return first?.case === "started" ? first.value : undefined;
}
