import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import type { Timeline } from "@watchbill/sdk/timeline";
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { useLocation } from "wouter";
import { counted, duration } from "../parts/format.ts";
import { rootOf, runLink } from "../parts/ids.ts";
import { useNow } from "../parts/time.tsx";
import { rowsOf } from "./rows.ts";
import { WaterfallRow } from "./waterfall-row.tsx";

const ROW_PX = matchMedia("(pointer: coarse)").matches ? 38 : 28;

interface Props {
  timeline: Timeline;
  focusId: string;
  reconnecting: boolean;
}

/** The tree and its calls against time. Only the rows in view are drawn. */
export function Waterfall({ timeline, focusId, reconnecting }: Props): ReactNode {
  const [, navigate] = useLocation();
  const [withCalls, setWithCalls] = useState(true);
  const root = timeline.lanes.get(rootOf(focusId));
  const nowMs = useNow(!root?.endMs);
  const span = { startMs: root?.startMs ?? nowMs, endMs: root?.endMs ?? nowMs };
  const rows = root ? rowsOf(root, withCalls) : [];
  const at = rows.findIndex(({ id }) => id === focusId);

  const scroller = useRef<HTMLDivElement>(null);
  const view = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    overscan: 6,
    // The chosen row is what a screen reader reads, wherever it is.
    rangeExtractor: (range) =>
      [...new Set([...defaultRangeExtractor(range), Math.max(at, 0)])].sort((a, b) => a - b),
  });
  const shownId = useRef("");
  useEffect(() => {
    if (at < 0 || shownId.current === focusId) return;
    shownId.current = focusId;
    view.scrollToIndex(at);
  }, [at, focusId, view]);

  const choose = (id: string): void => navigate(runLink(id), { replace: true });
  function onKeyDown(event: KeyboardEvent): void {
    const moves: Record<string, number> = {
      ArrowDown: at + 1,
      ArrowUp: at - 1,
      Home: 0,
      End: rows.length - 1,
    };
    const row = rows[moves[event.key] ?? -1];
    if (!row) return;
    event.preventDefault();
    choose(row.id);
  }

  return (
    <section className="card waterfall" aria-labelledby="tree">
      <header className="line spread">
        <h2 id="tree">
          {counted(timeline.lanes.size, "agent")}, {counted(timeline.calls.size, "call")}
        </h2>
        <span role="status" className="wait">
          {reconnecting && "Reconnecting…"}
        </span>
        <label className="line">
          <input type="checkbox" checked={withCalls} onChange={() => setWithCalls(!withCalls)} /> Show calls
        </label>
      </header>
      <div
        ref={scroller}
        className="scroller"
        role="tree"
        tabIndex={0}
        aria-label="Agents and their calls"
        aria-activedescendant={at < 0 ? undefined : `row-${focusId}`}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: view.getTotalSize() }}>
          {view.getVirtualItems().map(({ index, start, size }) => {
            const row = rows[index];
            return (
              row && (
                <WaterfallRow
                  key={row.id}
                  {...{ row, span, choose }}
                  chosen={index === at}
                  box={{ top: start, height: size }}
                />
              )
            );
          })}
        </div>
      </div>
      <p className="line muted legend">
        <span>
          <i className="model" /> model
        </span>
        <span>
          <i className="tool" /> tool
        </span>
        <span>
          <i className="person" /> waiting for a person
        </span>
        <span>{duration(span.endMs - span.startMs)} across</span>
      </p>
    </section>
  );
}
