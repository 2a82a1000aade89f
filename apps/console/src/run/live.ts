import { type UseQueryResult, useQuery, useQueryClient } from "@tanstack/react-query";
import type { Run } from "@watchbill/sdk";
import { Timeline } from "@watchbill/sdk/timeline";
import { useEffect, useReducer, useState } from "react";
import { followRun } from "../gateway/events.ts";
import { POLL_MS } from "../gateway/queries.ts";
import { get, path, Refusal } from "../gateway/request.ts";

/** Events after which the run is read again at once, since a person may have to act. */
const URGENT = /^(approval_|question_|parked)/;

export function useRun(id: string): UseQueryResult<Run> {
  return useQuery({
    queryKey: ["run", id],
    queryFn: () => get<Run>(path`/v1/runs/${id}`),
    refetchInterval: ({ state }) => !state.data?.finishedAt && !(state.error instanceof Refusal) && POLL_MS,
  });
}

/** The tree as its events arrive, drawn at most once a frame. */
export function useTimeline(id: string): { timeline: Timeline; trouble?: Error } {
  const queries = useQueryClient();
  const [timeline] = useState(() => new Timeline());
  const [trouble, onTrouble] = useState<Error>();
  const [, draw] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    const stop = new AbortController();
    const queryKey = ["run", id];
    let frame = 0;
    let stale = false;
    function flush(): void {
      if (stale && !queries.getQueryData<Run>(queryKey)?.finishedAt)
        void queries.invalidateQueries({ queryKey }, { cancelRefetch: false });
      [frame, stale] = [0, false];
      draw();
    }
    const onEvent: Timeline["add"] = (event) => {
      timeline.add(event);
      stale ||= URGENT.test(event.type) || (event.type === "done" && event.runId === id);
      if (!frame) frame = requestAnimationFrame(flush);
    };
    void followRun(id, { onEvent, onTrouble }, stop.signal);
    return () => stop.abort();
  }, [id, queries, timeline]);
  return { timeline, trouble };
}
