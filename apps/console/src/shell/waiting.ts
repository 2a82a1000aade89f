import { useEffect } from "react";
import { useApprovals, useAskingRuns } from "../gateway/queries.ts";

/** How many approvals and questions wait for a person. */
export function useWaitingCount(): number {
  const approvals = useApprovals().data?.approvals ?? [];
  return approvals.length + useAskingRuns().flatMap(({ questions }) => questions).length;
}

export function useTitle(title: string): void {
  const count = useWaitingCount();
  useEffect(() => {
    document.title = `${count ? `(${count}) ` : ""}${title} · Watchbill`;
  }, [count, title]);
}
