import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import type { Run } from "@watchbill/sdk";
import type { ReactNode } from "react";
import { Link, useSearchParams } from "wouter";
import { POLL_MS, useApprovals } from "../gateway/queries.ts";
import { get } from "../gateway/request.ts";
import { rootOf } from "../parts/ids.ts";
import { Empty, Pending } from "../parts/states.tsx";
import { useTitle, useWaitingCount } from "../shell/waiting.ts";
import { FILTERS, Filters } from "./filters.tsx";
import { HeldIncidents } from "./held.tsx";
import { RunRow } from "./row.tsx";

export function RunsPage(): ReactNode {
  useTitle("Runs");
  const [params] = useSearchParams();
  const filter = [...params].filter(([name]) => FILTERS.includes(name));
  const waiting = useWaitingCount();
  const approvals = useApprovals().data?.approvals ?? [];
  const list = useInfiniteQuery({
    queryKey: ["runs", filter],
    queryFn: ({ pageParam }) =>
      get<{ runs: Run[]; nextPageToken?: string }>(
        `/v1/runs?${new URLSearchParams(pageParam ? [...filter, ["pageToken", pageParam]] : filter)}`,
      ),
    initialPageParam: "",
    getNextPageParam: (page) => page.nextPageToken,
    placeholderData: keepPreviousData,
    refetchInterval: POLL_MS,
  });
  const runs = list.data?.pages.flatMap((page) => page.runs);
  return (
    <>
      <h1>Runs</h1>
      {waiting > 0 && (
        <Link href="/approvals" className="card needs summons">
          {waiting === 1 ? "1 request waits" : `${waiting} requests wait`} for a person →
        </Link>
      )}
      <HeldIncidents />
      <Filters />
      {!runs && <Pending error={list.error} />}
      {runs?.length === 0 &&
        (filter.length > 0 ? (
          <Empty title="No run matches">
            <Link href="/runs">Clear the filters</Link>
          </Empty>
        ) : (
          <Empty title="No runs yet">
            They appear here as alerts and people start them. <Link href="/agents">See the agents</Link>
          </Empty>
        ))}
      <ul className="rows">
        {runs?.map((run) => (
          <RunRow
            key={run.id}
            run={run}
            approvals={approvals.filter((one) => rootOf(one.runId) === run.id).length}
          />
        ))}
      </ul>
      {list.hasNextPage && (
        <button type="button" disabled={list.isFetchingNextPage} onClick={() => list.fetchNextPage()}>
          Show older runs
        </button>
      )}
    </>
  );
}
