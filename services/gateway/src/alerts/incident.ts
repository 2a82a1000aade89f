// What a delivery does to an incident. There is no I/O here.
import { create } from "@bufbuild/protobuf";
import { randomHex, type Settings } from "@watchbill/platform";
import {
  type AlertMark,
  AlertMarkSchema,
  type IncidentRecord,
  IncidentRecordSchema,
} from "@watchbill/protocol";
import { cut, detailOf, packDetail } from "./detail.ts";
import type { Batch } from "./routing.ts";
import type { Signal } from "./sources.ts";

export const STATES = ["held", "investigating", "investigated", "resolved", "superseded"] as const;
export const SEVERE = 3;

/** With these two, a record fits in one NATS message. */
const MARKS_MAX = 5000;
const DETAIL_BYTES_MAX = 256 * 1024;
const TITLE_LENGTH_MAX = 160;
const RANKS = new Map(Object.entries({ error: 2, high: 2, major: 2, low: 0, info: 0, none: 0 }));

export function stateOf(record: IncidentRecord): (typeof STATES)[number] {
  if (record.closedMs) return record.superseded ? "superseded" : "resolved";
  if (record.endedMs) return "investigated";
  return record.reason ? "held" : "investigating";
}

export function runIdOf({ id }: IncidentRecord): string {
  return `alert-${id}`;
}

export function rankOf({ alerts }: Settings, severity = ""): number {
  return alerts.severe.includes(severity) ? SEVERE : (RANKS.get(severity) ?? 1);
}

/** The incident's alerts: those that fire first, and the most severe first among them. */
export function alertsOf(settings: Settings, { marks }: IncidentRecord): AlertMark[] {
  const weight = ({ resolved, severity }: AlertMark): number =>
    rankOf(settings, severity) + (resolved ? 0 : SEVERE + 1);
  return marks.filter(({ past }) => !past).sort((a, b) => weight(b) - weight(a));
}

export function titleOf(alerts: AlertMark[]): string {
  const { labels, annotations } = detailOf(alerts[0] ?? create(AlertMarkSchema));
  const title = [labels.alertname, annotations.summary].filter(Boolean).join(": ") || "Alert";
  const more = alerts.length > 1 ? ` (and ${alerts.length - 1} more)` : "";
  return cut(title.replace(/[\s\p{Cc}]+/gu, " "), TITLE_LENGTH_MAX - more.length) + more;
}

/** False for a repeat, and for a late delivery of an earlier episode. */
function isNews({ startsMs, resolved }: Signal, mark?: Pick<Signal, "startsMs" | "resolved">): boolean {
  if (!mark || startsMs > mark.startsMs) return true;
  if (startsMs === 0) return resolved !== mark.resolved;
  return startsMs === mark.startsMs && resolved && !mark.resolved;
}

/** Without an end to joining, one chronic alert would hide the rest of its group for good. */
function isOver({ alerts }: Settings, { id, closedMs, endedMs }: IncidentRecord, nowMs: number): boolean {
  return !id || closedMs > 0 || (endedMs > 0 && nowMs - endedMs > alerts.joinSeconds * 1000);
}

function open(record: IncidentRecord, { plan }: Batch, nowMs: number): void {
  const id = `${nowMs.toString(36)}-${randomHex(16)}`;
  const marks = record.marks.map((mark) => ({ ...mark, past: true, detail: new Uint8Array() }));
  Object.assign(record, create(IncidentRecordSchema, { id, plan, marks, openedMs: nowMs }));
}

function trim(settings: Settings, record: IncidentRecord): void {
  const alerts = alertsOf(settings, record);
  let bytes = 0;
  for (const mark of alerts) {
    bytes += mark.detail.length;
    if (bytes > DETAIL_BYTES_MAX) mark.detail = new Uint8Array();
  }
  if (record.marks.length <= MARKS_MAX) return;
  const past = record.marks.filter(({ past }) => past).sort((a, b) => b.startsMs - a.startsMs);
  record.overflowed ||= alerts.length > MARKS_MAX;
  record.marks = [...alerts, ...past].slice(0, MARKS_MAX);
}

/**
 * Takes a batch into the record. A new incident replaces the last one, so that one must have been `filed`
 * elsewhere: until it is, nothing changes and the answer is "file".
 */
export function take(
  record: IncidentRecord,
  batch: Batch,
  { settings, nowMs, filed }: { settings: Settings; nowMs: number; filed: string },
): "repeat" | "changed" | "file" {
  const known = new Map(record.marks.map((mark) => [mark.id, mark]));
  const news = new Map<string, Signal>();
  for (const signal of batch.signals) {
    if (isNews(signal, news.get(signal.id) ?? known.get(signal.id))) news.set(signal.id, signal);
  }
  if (news.size === 0) return "repeat";
  if ([...news.values()].some(({ resolved }) => !resolved) && isOver(settings, record, nowMs)) {
    if (record.id && record.id !== filed) return "file";
    open(record, batch, nowMs);
  }

  const marks = new Map(record.marks.map((mark) => [mark.id, mark]));
  for (const signal of news.values()) {
    const { id, resolved, startsMs, labels } = signal;
    const before = marks.get(id);
    const past = resolved && (before?.past ?? true);
    const mark = create(AlertMarkSchema, {
      ...{ id, resolved, past },
      startsMs: startsMs || before?.startsMs,
      severity: labels.severity?.toLowerCase().slice(0, 16),
      detail: past ? undefined : packDetail(signal),
    });
    marks.set(id, mark);
  }
  record.marks = [...marks.values()];
  trim(settings, record);
  if (record.id && record.marks.every(({ past, resolved }) => past || resolved)) record.closedMs ||= nowMs;
  record.changedMs = nowMs;
  return "changed";
}
