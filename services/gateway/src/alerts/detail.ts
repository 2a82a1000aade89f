import type { AlertMark } from "@watchbill/protocol";
import type { Labels, Signal } from "./sources.ts";

/** What is kept of an alert's text. */
export type Detail = Pick<Signal, "labels" | "annotations" | "url">;

const URL_LENGTH_MAX = 1024;
const NAME_LENGTH_MAX = 128;
const FIRST = ["alertname", "severity", "summary", "runbook_url", "description"];

/** The pairs that say most come first, so that a limit takes others. */
export function inOrder(pairs: Labels): [string, string][] {
  const place = (name: string): number => (FIRST.includes(name) ? FIRST.indexOf(name) : FIRST.length);
  return Object.entries(pairs).sort(([a], [b]) => place(a) - place(b) || (a < b ? -1 : 1));
}

export function cut(text: string, lengthMax: number): string {
  return text.length > lengthMax ? `${text.slice(0, lengthMax - 1)}…` : text;
}

function bounded(pairs: Labels, { each, all }: { each: number; all: number }): Labels {
  let length = 0;
  const kept = inOrder(pairs)
    .map(([name, value]) => [cut(name, NAME_LENGTH_MAX), cut(value, each)])
    .filter((pair) => {
      length += JSON.stringify(pair).length;
      return length <= all;
    });
  return Object.fromEntries(kept);
}

export function packDetail({ labels, annotations, url }: Detail): Uint8Array {
  const detail: Detail = {
    labels: bounded(labels, { each: 256, all: 3000 }),
    annotations: bounded(annotations, { each: 1500, all: 4000 }),
    url: url.length <= URL_LENGTH_MAX && /^https?:\/\/[!-~]+$/.test(url) ? url : "",
  };
  return Buffer.from(JSON.stringify(detail));
}

export function detailOf({ detail }: AlertMark): Detail {
  if (detail.length === 0) return { labels: {}, annotations: {}, url: "" };
  return JSON.parse(new TextDecoder().decode(detail));
}
