import type { Lane, NoteItem, TurnItem } from "@watchbill/sdk/timeline";
import { type ReactNode, useState } from "react";
import { amount, costOf, duration, tokensOf } from "../parts/format.ts";
import { Markdown } from "../parts/markdown.tsx";
import { proseOf } from "../parts/prose.ts";
import { Status, StatusMark } from "../parts/status.tsx";
import { Call } from "./call.tsx";
import { Steer } from "./message.tsx";
import { stateOf } from "./rows.ts";

const PAGE = 60;

function Turn({ turn }: { turn: TurnItem }): ReactNode {
  const { startMs, endMs, usage, reasoning } = turn;
  const text = proseOf(turn.text);
  return (
    <div className="turn">
      <p className="muted small">
        Turn {turn.turn} ·{" "}
        {endMs ? `${duration(endMs - startMs)} · ${amount(tokensOf(usage))} tokens` : "writing…"}
      </p>
      {reasoning && (
        <details>
          <summary>Reasoning</summary>
          <Markdown text={reasoning} />
        </details>
      )}
      {text && <Markdown text={text} />}
    </div>
  );
}

function noteOf({ event: { type, text, status, error, output } }: NoteItem): string {
  if (type === "steered") return `Steered: ${text}`;
  if (type === "commit") return `Committed: ${JSON.stringify(output)}`;
  if (type === "folded") return "The conversation was shortened.";
  return `${status === "fallback" ? "Fell back to another model" : "Asked the model again"}: ${error?.message}`;
}

export function AgentLog({
  lane,
  focusId,
  maySteer,
}: {
  lane: Lane;
  focusId: string;
  maySteer: boolean;
}): ReactNode {
  const { id, name, task, plan, items, usage, error, endMs } = lane;
  const [count, setCount] = useState(PAGE);
  const focusAt = items.findIndex((item) => item.kind === "call" && item.id === focusId);
  const from = Math.max(0, Math.min(items.length - count, focusAt < 0 ? items.length : focusAt));
  return (
    <section className="card log" aria-labelledby="agent">
      <header id={`at-${id}`} className="line">
        <h2 id="agent">{name}</h2>
        <Status state={stateOf(lane)} />
        {usage && (
          <span className="muted">
            {amount(tokensOf(usage))} tokens · {costOf(usage)}
          </span>
        )}
      </header>
      {task && <blockquote>{task}</blockquote>}
      <ol className="plan" aria-label="Plan">
        {plan.map(({ step, description, status }) => (
          <li key={step}>
            <StatusMark state={status} /> {description}
          </li>
        ))}
      </ol>
      {from > 0 && (
        <button type="button" onClick={() => setCount(items.length - from + PAGE)}>
          Show earlier ({from})
        </button>
      )}
      {items.slice(from).map((item, place) => {
        const key = from + place;
        if (item.kind === "turn") return <Turn key={key} turn={item} />;
        if (item.kind === "call") return <Call key={item.id} call={item} chosen={item.id === focusId} />;
        return (
          <p key={key} className="notice">
            {noteOf(item)}
          </p>
        );
      })}
      {error && <p className="notice bad">{error.message}</p>}
      {maySteer && !endMs && <Steer id={id} name={name} />}
    </section>
  );
}
