import type { Stored } from "@watchbill/platform";
import { Fault } from "@watchbill/protocol";

const LIMIT_DEFAULT = 50;
const LIMIT_MAX = 1000;

/** Pages through records. `show` gives nothing for one that should be skipped. */
export async function page<Row, Item>(
  { limit, pageToken }: { limit: number; pageToken: string },
  rows: (fromSeq?: number) => AsyncIterable<Stored<Row>>,
  show: (row: Row) => Promise<Item | undefined> | Item,
): Promise<{ items: Item[]; nextPageToken?: string }> {
  if (limit > LIMIT_MAX) throw new Fault("INVALID_REQUEST", `limit: use at most ${LIMIT_MAX}, and page.`);
  if (!/^\d{0,15}$/.test(pageToken))
    throw new Fault("INVALID_REQUEST", "pageToken: use one that a page gave.");

  const items: Item[] = [];
  let lastSeq = 0;
  for await (const { seq, value } of rows(pageToken ? Number(pageToken) : undefined)) {
    if (items.length === (limit || LIMIT_DEFAULT)) return { items, nextPageToken: String(lastSeq) };
    const item = await show(value);
    if (item !== undefined) items.push(item);
    lastSeq = seq;
  }
  return { items };
}
