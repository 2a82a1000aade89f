import type { Run } from "@watchbill/sdk";
import type { ReactNode } from "react";
import { amount, dollars, duration, tokensOf } from "../parts/format.ts";
import { useNow } from "../parts/time.tsx";

interface Props {
  name: string;
  used: number | undefined;
  limit: number | undefined;
  show(value: number): string;
}

function Gauge({ name, used, limit, show }: Props): ReactNode {
  return (
    <div>
      <dt className="muted">{name}</dt>
      <dd>
        {used === undefined ? "unknown" : show(used)}
        {used !== undefined && !!limit && (
          <>
            <span className="muted"> of {show(limit)}</span>
            <progress
              aria-label={`${name} used`}
              value={used}
              max={limit}
              className={used > 0.8 * limit ? "low" : undefined}
            />
          </>
        )}
      </dd>
    </div>
  );
}

function turnsOf({ turns, children }: Run): number {
  return children.reduce((sum, child) => sum + turnsOf(child), turns);
}

export function Budget({ run }: { run: Run }): ReactNode {
  const { budget, usage, startedAt, finishedAt } = run;
  const nowMs = useNow(!finishedAt);
  const tookMs = (finishedAt ? Date.parse(finishedAt) : nowMs) - Date.parse(startedAt);
  const tokens = tokensOf(usage);
  return (
    <section className="card" aria-labelledby="budget">
      <h2 id="budget">Budget</h2>
      <dl className="gauges">
        <Gauge
          name="Cost"
          used={usage?.costUsd ?? (tokens ? undefined : 0)}
          limit={budget?.maxCostUsd}
          show={dollars}
        />
        <Gauge name="Tokens" used={tokens} limit={budget?.maxTokens} show={amount} />
        <Gauge name="Turns" used={turnsOf(run)} limit={budget?.maxTurns} show={amount} />
        <Gauge name="Time" used={tookMs || 0} limit={(budget?.maxSeconds ?? 0) * 1000} show={duration} />
      </dl>
    </section>
  );
}
