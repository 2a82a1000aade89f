import type { Stored } from "@watchbill/platform";
import { Fault } from "@watchbill/protocol";
import { z } from "zod";

const LIMIT_DEFAULT = 50;
const LIMIT_MAX = 1000;

interface Paging {
  limit: number;
  pageToken: string;
}

export function readPaging({ limit, pageToken }: Paging): { size: number; fromSeq?: number } {
  if (limit > LIMIT_MAX) throw new Fault("INVALID_REQUEST", `limit: use at most ${LIMIT_MAX}, and page.`);
  if (!/^\d{0,15}$/.test(pageToken))
    throw new Fault("INVALID_REQUEST", "pageToken: use one that a page gave.");
  return { size: limit || LIMIT_DEFAULT, fromSeq: pageToken ? Number(pageToken) : undefined };
}

/** A time with no zone would mean whatever the gateway's is. */
const time = z.union([z.iso.datetime({ offset: true }), z.iso.date()]);

export function readTime(field: string, text: string): number | undefined {
  if (!text) return undefined;
  // In a query, a "+" that was not escaped arrives as a space.
  const meant = text.replace(/ (?=\d\d:\d\d$)/, "+");
  if (time.safeParse(meant).success) return Date.parse(meant);
  throw new Fault("INVALID_REQUEST", `${field}: write a time such as 2027-01-02T03:00:00Z.`);
}

/** Pages through records. `show` gives nothing for one that should be skipped. */
export async function page<Row, Item>(
  paging: Paging,
  rows: (fromSeq?: number) => AsyncIterable<Stored<Row>>,
  show: (row: Row) => Promise<Item | undefined> | Item,
): Promise<{ items: Item[]; nextPageToken?: string }> {
  const { size, fromSeq } = readPaging(paging);
  const items: Item[] = [];
  let lastSeq = 0;
  for await (const { seq, value } of rows(fromSeq)) {
    if (items.length === size) return { items, nextPageToken: String(lastSeq) };
    const item = await show(value);
    if (item !== undefined) items.push(item);
    lastSeq = seq;
  }
  return { items };
}
