import { type ReactNode, useEffect, useReducer } from "react";
import { duration } from "./format.ts";

const SOON_MS = 5 * 60_000;

/** The time, for a component that is drawn again every second while `ticking`. */
export function useNow(ticking = true): number {
  const [, tick] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    const timer = ticking ? setInterval(tick, 1000) : undefined;
    return () => clearInterval(timer);
  }, [ticking]);
  return Date.now();
}

export function Ago({ time }: { time: string }): ReactNode {
  const ms = useNow() - Date.parse(time);
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {ms < 60_000 ? "just now" : `${duration(ms)} ago`}
    </time>
  );
}

export function TimeLeft({ until }: { until: string }): ReactNode {
  const ms = Date.parse(until) - useNow();
  return (
    <time
      dateTime={until}
      title={new Date(until).toLocaleString()}
      className={ms < SOON_MS ? "bad" : "muted"}
    >
      {ms > 0 ? `${duration(ms)} left` : "out of time"}
    </time>
  );
}
