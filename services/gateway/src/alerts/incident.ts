// What an incident's record says.
import { create } from "@bufbuild/protobuf";
import type { Settings } from "@watchbill/platform";
import { type AlertMark, AlertMarkSchema, type IncidentRecord } from "@watchbill/protocol";
import { cut, detailOf } from "./detail.ts";

export const STATES = ["held", "investigating", "investigated", "failed", "resolved", "superseded"] as const;
export const SEVERE = 3;

const TITLE_LENGTH_MAX = 160;
const RANKS = new Map(Object.entries({ error: 2, high: 2, major: 2, low: 0, info: 0, none: 0 }));

export function stateOf(record: IncidentRecord): (typeof STATES)[number] {
  if (record.closedMs) return record.superseded ? "superseded" : "resolved";
  if (record.endedMs) return record.failed ? "failed" : "investigated";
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

export function firingOf({ marks }: IncidentRecord): AlertMark[] {
  return marks.filter(({ past, resolved }) => !past && !resolved);
}

/** The rank of the most severe alert that the run was shown. */
export function seenRankOf(settings: Settings, { marks }: IncidentRecord): number {
  const seen = marks.filter(({ past, told, seenIn }) => !past && (told || seenIn > 0));
  return Math.max(-1, ...seen.map(({ severity }) => rankOf(settings, severity)));
}

/** When the alerts that its ended run never saw are owed a run of their own. */
export function dueMsOf(settings: Settings, record: IncidentRecord): number {
  const unseen = record.endedMs && !record.closedMs ? firingOf(record).filter(({ told }) => !told) : [];
  if (unseen.length === 0) return Infinity;
  const seenRank = seenRankOf(settings, record);
  const isWorse = unseen.some(({ severity }) => rankOf(settings, severity) > seenRank);
  return record.endedMs + (isWorse ? 0 : settings.alerts.joinSeconds * 1000);
}
