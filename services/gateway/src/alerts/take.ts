// What a delivery does to an incident. There is no I/O here.
import { create } from "@bufbuild/protobuf";
import { randomHex, type Settings } from "@watchbill/platform";
import {
  type AlertMark,
  AlertMarkSchema,
  type AlertPlan,
  type IncidentRecord,
  IncidentRecordSchema,
} from "@watchbill/protocol";
import { packDetail } from "./detail.ts";
import { alertsOf, dueMsOf, firingOf, rankOf, seenRankOf } from "./incident.ts";
import type { Signal } from "./sources.ts";

/** With these three, a record fits in one NATS message. */
const MARKS_MAX = 5000;
const DETAIL_BYTES_MAX = 256 * 1024;
const EARLIER_MAX = 100;
/** Of `refireSeconds`. Copies of one delivery come closer together than this. */
const REPEAT_SHARE = 0.2;

/** With no signals, only the time has changed. */
export interface Arrival {
  plan: AlertPlan;
  signals: Signal[];
}

interface Moment {
  settings: Settings;
  nowMs: number;
}

/** False for a repeat, and for a late delivery of an earlier episode. */
function isNews({ startsMs, resolved }: Signal, mark?: Pick<Signal, "startsMs" | "resolved">): boolean {
  if (!mark || startsMs > mark.startsMs) return true;
  if (startsMs === 0) return resolved !== mark.resolved;
  return startsMs === mark.startsMs && resolved && !mark.resolved;
}

/** Whether a resolved episode is said to fire later than a retry or a peer's copy explains. */
function firesAgain({ resolvedMs, disputedMs }: AlertMark, { settings, nowMs }: Moment): boolean {
  const windowMs = settings.alerts.refireSeconds * 1000;
  return nowMs - resolvedMs >= windowMs || (disputedMs > 0 && nowMs - disputedMs >= windowMs * REPEAT_SHARE);
}

/** Gives the signals that change an alert, and the resolved alerts whose dispute begins or ends. */
function sift(
  record: IncidentRecord,
  { plan, signals }: Arrival,
  moment: Moment,
): { news: Signal[]; disputes: Set<AlertMark> } {
  const known = new Map(record.marks.map((mark) => [mark.id, mark]));
  const news = new Map<string, Signal>();
  const disputes = new Set<AlertMark>();
  for (const signal of signals) {
    const mark = known.get(signal.id);
    if (isNews(signal, news.get(signal.id) ?? mark)) news.set(signal.id, signal);
    // Each of PagerDuty's events has its own time, so the same time is always a copy.
    if (news.has(signal.id) || plan.source === "pagerduty") continue;
    if (!mark?.resolved || mark.startsMs !== signal.startsMs) continue;
    if (!signal.resolved && firesAgain(mark, moment)) news.set(signal.id, signal);
    else if (signal.resolved === mark.disputedMs > 0) disputes.add(mark);
  }
  return { news: [...news.values()], disputes };
}

function needsNewIncident(
  record: IncidentRecord,
  { signals, news }: { signals: Signal[]; news: Signal[] },
  { settings, nowMs }: Moment,
): boolean {
  if (signals.length === 0) return nowMs >= dueMsOf(settings, record);
  const fired = news.filter(({ resolved }) => !resolved);
  if (!record.id || record.closedMs) return fired.length > 0;
  if (!record.endedMs) return false;
  const seconds = (nowMs - record.endedMs) / 1000;
  if (record.failed && seconds >= settings.alerts.retrySeconds) {
    const firing = new Set([...firingOf(record), ...fired].map(({ id }) => id));
    if (signals.some(({ id, resolved }) => !resolved && firing.has(id))) return true;
  }
  if (fired.length === 0) return false;
  // Without an end to joining, one chronic alert would hide the rest of its group for good.
  if (seconds > settings.alerts.joinSeconds) return true;
  const seenRank = seenRankOf(settings, record);
  return fired.some(({ labels }) => rankOf(settings, labels.severity?.toLowerCase()) > seenRank);
}

/** The new incident takes over the alerts that still fire. */
function open(record: IncidentRecord, plan: AlertPlan, nowMs: number): void {
  const id = `${nowMs.toString(36)}-${randomHex(16)}`;
  const carried = new Set(record.closedMs ? [] : firingOf(record));
  const marks = record.marks.map((mark) =>
    carried.has(mark)
      ? { ...mark, told: false, seenIn: 0 }
      : { ...mark, past: true, seenIn: 0, detail: new Uint8Array() },
  );
  const earlier = carried.size > 0 ? [...record.earlier, record.id].slice(-EARLIER_MAX) : [];
  Object.assign(record, create(IncidentRecordSchema, { id, plan, marks, earlier, openedMs: nowMs }));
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
 * Takes an arrival into the record. A new incident replaces the last one, so that one must have been `filed`
 * elsewhere: until it is, nothing changes and the answer is "file".
 */
export function take(
  record: IncidentRecord,
  arrival: Arrival,
  moment: Moment & { filed: string },
): "repeat" | "changed" | "file" {
  const { settings, nowMs, filed } = moment;
  const { news, disputes } = sift(record, arrival, moment);
  const opens = needsNewIncident(record, { signals: arrival.signals, news }, moment);
  if (!opens && news.length === 0 && disputes.size === 0) return "repeat";
  if (opens && record.id && record.id !== filed) return "file";
  for (const mark of disputes) mark.disputedMs = mark.disputedMs ? 0 : nowMs;
  if (opens) open(record, arrival.plan, nowMs);

  const marks = new Map(record.marks.map((mark) => [mark.id, mark]));
  for (const signal of news) {
    const { id, resolved, startsMs, labels } = signal;
    const before = marks.get(id);
    const past = resolved && (before?.past ?? true);
    const mark = create(AlertMarkSchema, {
      ...{ id, resolved, past },
      startsMs: startsMs || before?.startsMs,
      resolvedMs: resolved ? nowMs : 0,
      seenIn: before?.seenIn,
      severity: labels.severity?.toLowerCase().slice(0, 16),
      detail: past ? undefined : packDetail(signal),
    });
    marks.set(id, mark);
  }
  record.marks = [...marks.values()];
  trim(settings, record);
  if (record.id && firingOf(record).length === 0) record.closedMs ||= nowMs;
  record.changedMs = nowMs;
  return "changed";
}
