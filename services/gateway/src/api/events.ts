import { fromJsonString } from "@bufbuild/protobuf";
import { eventsOf, readResult, readStarted } from "@watchbill/journal";
import type { ServiceContext } from "@watchbill/platform";
import {
  addresses,
  BatchSchema,
  type Event,
  EventSchema,
  Fault,
  isWithin,
  publicSubjects,
  rootOf,
} from "@watchbill/protocol";
import { type Api, checkId, notFound, type Output } from "./contract.ts";
import { listen } from "./listen.ts";

/** A batch's sequence, and an event's place in that batch. */
interface Cursor {
  seq: number;
  index: number;
}

/** A reader this far behind loses previews of text, and nothing else. */
const DELTAS_BYTES_MAX = 256 * 1024;

/** A cursor from elsewhere would silently skip events, so it must name a batch of this tree. */
async function readCursor({ store }: ServiceContext, id: string, text: string): Promise<Cursor> {
  if (!text) return { seq: 1, index: -1 };
  const [, seq = 0, index = 0] = /^([1-9]\d{0,14})\.(\d{1,6})$/.exec(text)?.map(Number) ?? [];
  const batch = seq > 0 && (await store.next(addresses.records("run", rootOf(id)), BatchSchema, seq - 1));
  if (batch && batch.seq === seq) return { seq, index };
  throw new Fault("INVALID_REQUEST", "after: use the id of an event that this stream gave.");
}

/** A tree's journals share one stream, so one sequence orders all its events and a reader can resume anywhere. */
async function* watch(
  context: ServiceContext,
  { id, after, soFar, signal }: { id: string; after: Cursor; soFar: boolean; signal: AbortSignal },
): AsyncGenerator<Output<"watchRun">> {
  const deltas: Event[] = [];
  let deltasBytes = 0;
  const live = listen(context.bus, publicSubjects.events(rootOf(id), "*"), signal, (data) => {
    if (deltasBytes >= DELTAS_BYTES_MAX) return;
    const text = new TextDecoder().decode(data);
    if (!text.includes('"text_delta"')) return;
    deltas.push(fromJsonString(EventSchema, text));
    deltasBytes += data.length;
  });
  try {
    const over = soFar || (await readResult(context, id));
    for (let seq = after.seq - 1; ; await live.next()) {
      deltasBytes = 0;
      for (const event of deltas.splice(0))
        if (event.type === "text_delta" && isWithin(event.runId, id)) yield { event };
      for await (const batch of context.store.quickly(
        addresses.records("run", rootOf(id)),
        BatchSchema,
        seq,
      )) {
        seq = batch.seq;
        const runId = batch.subject.slice(batch.subject.lastIndexOf(".") + 1);
        if (!isWithin(runId, id)) continue;
        for (const [index, event] of eventsOf(runId, batch.value).entries()) {
          if (seq > after.seq || index > after.index) yield { event, cursor: `${seq}.${index}` };
          if (event.type === "done" && runId === id) return;
        }
      }
      if (over) return;
    }
  } finally {
    live.close();
  }
}

export function eventsApi(context: ServiceContext): Pick<Api, "watchRun"> {
  return {
    async watchRun({ id, after, soFar }, { signal }) {
      if (!(await readStarted(context, checkId("run", id)))) throw notFound("run", id);
      return watch(context, { id, soFar, after: await readCursor(context, id, after), signal });
    },
  };
}
