// A model reads a line about each series better than it reads thousands of points.
import { z } from "zod";
import { labelsSchema } from "./api.ts";
import { factor } from "./labels.ts";
import { type Range, stamp } from "./time.ts";

const SERIES_MAX = 20;
const CHANGES_MAX = 3;

const point = z.tuple([z.number(), z.string().transform((text) => Number(text.replace("Inf", "Infinity")))]);
type Point = z.infer<typeof point>;

/** A native histogram has neither `value` nor `values`. */
export const seriesSchema = z
  .object({ metric: labelsSchema, value: point.optional(), values: z.array(point).default([]) })
  .transform(({ metric, value, values }) => ({ labels: metric, points: value ? [value] : values }));
type Series = z.infer<typeof seriesSchema>;

export function summarise(all: Series[], range?: Range): string[] {
  const span = range ? ` from ${stamp(range.start)} to ${stamp(range.end)}, every ${range.step} s` : "";
  if (all.length === 0) return [`No series match${span}. Check the names and labels, or widen the range.`];
  const top = all
    .map((series) => ({
      ...series,
      peak: numbersOf(series.points).reduce((a, b) => Math.max(a, b), -Infinity),
    }))
    .sort((a, b) => b.peak - a.peak || 0)
    .slice(0, SERIES_MAX);
  const { heading, own } = factor(all.map(({ labels }) => labels));
  const cut =
    all.length > top.length ? ` These are the ${top.length} highest. Filter or aggregate for the rest.` : "";
  return [
    `${all.length} series${span}.${cut}`,
    ...heading,
    ...top.map(({ labels, points }) => `${own(labels)} ${describe(points, range)}`),
  ];
}

function describe(points: Point[], range?: Range): string {
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last) return "is a histogram: use histogram_quantile, histogram_count or histogram_sum";
  if (points.length === 1 && !range) return short(last[1]);
  const values = numbersOf(points).sort((a, b) => a - b);
  const [min = Number.NaN, max = Number.NaN] = [values[0], values.at(-1)];
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const notes = [`min ${short(min)}, max ${short(max)}, mean ${short(mean)}, last ${short(last[1])}`];
  notes.push(...changesOf(points));
  if (range) {
    const missing = Math.round((last[0] - first[0]) / range.step) + 1 - points.length;
    if (first[0] - range.start > range.step) notes.push(`begins at ${stamp(first[0])}`);
    if (range.end - last[0] > range.step * 1.5) notes.push(`ends at ${stamp(last[0])}`);
    if (missing > 0) notes.push(`${missing} points missing`);
  }
  return notes.join("; ");
}

/** The largest moves. A rate spreads a jump over several points, so steps in one direction are one move. */
function changesOf(all: Point[]): string[] {
  const points = all.filter(([, value]) => Number.isFinite(value));
  const values = numbersOf(points).sort((a, b) => a - b);
  const spread = (values.at(-1) ?? 0) - (values[0] ?? 0);
  const moves: { from: Point; to: Point }[] = [];
  for (const [index, to] of points.entries()) {
    const from = points[index - 1];
    if (!from || Math.abs(to[1] - from[1]) <= spread / 500) continue;
    const move = moves.at(-1);
    if (move?.to === from && to[1] > from[1] === from[1] > move.from[1]) move.to = to;
    else moves.push({ from, to });
  }
  const size = ({ from, to }: (typeof moves)[number]): number => Math.abs(to[1] - from[1]);
  const large = moves.filter((move) => size(move) >= spread / 4).sort((a, b) => size(b) - size(a));
  const shown = large
    .slice(0, CHANGES_MAX)
    .sort((a, b) => a.from[0] - b.from[0])
    .map(
      ({ from, to }) => `${short(from[1])} -> ${short(to[1])} between ${stamp(from[0])} and ${stamp(to[0])}`,
    );
  return large.length > shown.length ? [...shown, `${large.length - shown.length} more swings`] : shown;
}

function numbersOf(points: Point[]): number[] {
  return points.map(([, value]) => value).filter((value) => !Number.isNaN(value));
}

/** Large numbers keep every whole digit, since they may be times or counts. */
function short(value: number): string {
  return String(Math.abs(value) >= 1e5 ? Math.round(value) : Number(value.toPrecision(6)));
}
