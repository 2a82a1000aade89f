import { z } from "zod";

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const STEPS_SECONDS = [1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600];
const POINTS_MAX = 240;

const timeSchema = z.string().max(40);
const HOW = "A time ago such as 90s, 15m, 1h30m or 2d, or now, or an RFC 3339 time";

export const instantSchema = timeSchema.default("now").describe(`${HOW}.`);
export const rangeShape = {
  start: timeSchema.default("1h").describe(`${HOW}.`),
  end: timeSchema.default("now"),
};

export interface Range {
  start: number;
  end: number;
  step: number;
}

/** In seconds since the epoch. */
export function timeOf(text: string, nowMs = Date.now()): number {
  if (z.iso.datetime({ offset: true }).safeParse(text).success) return Date.parse(text) / 1000;
  if (!/^(now|(now-|-)?(\d{1,6}[smhdw])+)$/.test(text)) {
    throw new Error(`${JSON.stringify(text)} is not a time. Give one of these. ${HOW} with its zone.`);
  }
  const parts = [...text.matchAll(/(\d+)([smhdw])/g)];
  return parts.reduce(
    (time, [, count, unit = ""]) => time - Number(count) * (UNIT_SECONDS[unit] ?? 0),
    nowMs / 1000,
  );
}

export function rangeOf(given: { start: string; end: string }, nowMs = Date.now()): Range {
  const [start, end] = [timeOf(given.start, nowMs), timeOf(given.end, nowMs)];
  if (start >= end) throw new Error(`The start, ${stamp(start)}, must be before the end, ${stamp(end)}.`);
  const least = (end - start) / POINTS_MAX;
  return { start, end, step: STEPS_SECONDS.find((step) => step >= least) ?? Math.ceil(least / 3600) * 3600 };
}

export function stamp(seconds: number): string {
  return new Date(seconds * 1000).toISOString().replace(/\.\d+/, "");
}
