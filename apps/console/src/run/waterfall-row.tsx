import type { CSSProperties, ReactNode } from "react";
import { duration } from "../parts/format.ts";
import { StatusMark } from "../parts/status.tsx";
import { gistOf, type Row, stateOf } from "./rows.ts";

interface Span {
  startMs: number;
  endMs: number;
}

interface Props {
  row: Row;
  /** The whole width. */
  span: Span;
  chosen: boolean;
  box: CSSProperties;
  choose(id: string): void;
}

function Bar({
  kind,
  of,
  span,
}: {
  kind: string;
  of: { startMs: number; endMs?: number };
  span: Span;
}): ReactNode {
  const share = (ms: number): number =>
    Math.min(1, Math.max(0, (ms - span.startMs) / (span.endMs - span.startMs || 1)));
  const [from, to] = [share(of.startMs), share(of.endMs ?? span.endMs)];
  return <i className={kind} style={{ left: `${100 * from}%`, width: `${100 * (to - from)}%` }} />;
}

export function WaterfallRow({ row, span, chosen, box, choose }: Props): ReactNode {
  const { id, depth, lane, call } = row;
  const { startMs, endMs = span.endMs } = call ?? lane;
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: The tree takes the keys.
    // biome-ignore lint/a11y/useFocusableInteractive: The tree keeps the focus, and names its active row.
    <div
      id={`row-${id}`}
      role="treeitem"
      aria-level={depth + 1}
      aria-selected={chosen}
      style={box}
      onClick={() => choose(id)}
    >
      <span className="clip" style={{ paddingLeft: `${depth * 0.8}rem` }}>
        <StatusMark state={call?.state ?? stateOf(lane)} />{" "}
        {call ? (
          <>
            {call.tool} <span className="muted">{gistOf(call)}</span>
          </>
        ) : (
          <>
            <strong>{lane.name}</strong> <span className="muted">{lane.task.slice(0, 100)}</span>
          </>
        )}
      </span>
      <span className="track">
        <Bar kind="whole" of={call ?? lane} span={span} />
        {call?.wait && (
          <Bar kind="person" of={{ ...call.wait, endMs: call.wait.endMs ?? call.endMs }} span={span} />
        )}
        {call && (call.ranMs || call.state === "running") && (
          <Bar kind="tool" of={{ startMs: call.ranMs ?? call.wait?.endMs ?? startMs, endMs }} span={span} />
        )}
        {!call &&
          lane.items.map(
            (item) => item.kind === "turn" && <Bar key={item.turn} kind="model" of={item} span={span} />,
          )}
      </span>
      <span className="muted figure">{duration(endMs - startMs)}</span>
    </div>
  );
}
