import { type ReactNode, useEffect, useRef } from "react";
import { Refusal } from "../gateway/request.ts";
import { parentOf, rootOf } from "../parts/ids.ts";
import { Failed, Pending } from "../parts/states.tsx";
import { AgentLog } from "./agent-log.tsx";
import { useTimeline } from "./live.ts";
import { Waterfall } from "./waterfall.tsx";

interface Props {
  focusId: string;
  /** Whether what lies above it on the page has been drawn. */
  ready: boolean;
  maySteer: boolean;
}

/** The tree, beside the agent that is chosen in it. */
export function Work({ focusId, ready, maySteer }: Props): ReactNode {
  const rootId = rootOf(focusId);
  const { timeline, trouble } = useTimeline(rootId);
  const { lanes, calls } = timeline;
  const lane = lanes.get(focusId) ?? lanes.get(parentOf(focusId)) ?? lanes.get(rootId);
  const found = ready && (lanes.has(focusId) || calls.has(focusId));

  const shownId = useRef(rootId);
  useEffect(() => {
    if (!found || shownId.current === focusId) return;
    shownId.current = focusId;
    document.getElementById(`at-${focusId}`)?.scrollIntoView({ block: "nearest" });
  }, [found, focusId]);

  if (!ready) return null;
  if (!lane) return <Pending error={trouble} />;
  return (
    <>
      {trouble instanceof Refusal && <Failed error={trouble} />}
      <div className="work">
        <Waterfall
          timeline={timeline}
          focusId={focusId}
          reconnecting={!!trouble && !(trouble instanceof Refusal)}
        />
        <AgentLog key={lane.id} lane={lane} focusId={focusId} maySteer={maySteer && lane.id !== rootId} />
      </div>
    </>
  );
}
