export type Span = [startMs: number, endMs: number];

export interface Axis {
  /** From 0 to 1. */
  place(atMs: number): number;
  /** The idle stretches that are drawn shorter than they were. */
  cuts: Span[];
}

const IDLE_MS = 1000;
/** Together, the cuts are drawn this wide beside everything else. */
const CUTS_SHARE = 0.2;

/** A scale on which hours of waiting leave room for milliseconds of work. */
export function axisOf([startMs, endMs]: Span, work: Span[]): Axis {
  const idle: Span[] = [];
  let busyUntilMs = startMs;
  const close: Span = [endMs, endMs];
  for (const [fromMs, toMs] of [...work.toSorted((a, b) => a[0] - b[0]), close]) {
    if (fromMs - busyUntilMs > IDLE_MS) idle.push([busyUntilMs, fromMs]);
    busyUntilMs = Math.max(busyUntilMs, toMs);
  }
  const busyMs = idle.reduce((ms, [fromMs, toMs]) => ms - (toMs - fromMs), endMs - startMs);
  const cutMs = (Math.max(1, busyMs) * CUTS_SHARE) / idle.length;
  const cuts = idle.filter(([fromMs, toMs]) => toMs - fromMs > cutMs);
  const drawnMs = (atMs: number): number =>
    cuts.reduce(
      (ms, [fromMs, toMs]) => ms - Math.max(0, Math.min(atMs, toMs) - fromMs) * (1 - cutMs / (toMs - fromMs)),
      atMs - startMs,
    );
  const wholeMs = drawnMs(endMs) || 1;
  return { cuts, place: (atMs) => Math.min(1, Math.max(0, drawnMs(atMs) / wholeMs)) };
}
