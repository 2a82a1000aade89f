import type { Approval } from "@watchbill/sdk";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { useChange } from "../gateway/queries.ts";
import { path, post } from "../gateway/request.ts";
import { useMay } from "../gateway/roles.ts";
import { Failed } from "../parts/states.tsx";
import { useSession } from "../session/index.tsx";

const SETTLE_MS = 700;

/** False for a moment after an element appears or takes the place of another, when a press was meant for something else. */
function useSettled(place: number): boolean {
  const [settledAt, setSettledAt] = useState<number>();
  useEffect(() => {
    const timer = setTimeout(() => setSettledAt(place), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [place]);
  return settledAt === place;
}

export function Decision({ approval, place }: { approval: Approval; place: number }): ReactNode {
  const { id, lineage, needs, requester, approvedBy } = approval;
  const { name } = useSession();
  const space = lineage.at(-1)?.split("/")[0] ?? "";
  const may = useMay();
  const reason = useRef<HTMLInputElement>(null);
  const decide = useChange(
    (verb: "approve" | "deny") => post(path`/v1/approvals/${id}/${verb}`, { reason: reason.current?.value }),
    ["decision"],
  );
  const busy = !useSettled(place) || decide.isPending;
  if (!may("approver", space)) return <p className="muted">Deciding needs the role approver in {space}.</p>;

  const approved = approvedBy.includes(name);
  const ownRequest = name === requester && needs.length > 0 && needs.every(({ count }) => count > 1);
  return (
    <>
      {approved && <p>You have approved. It waits for somebody else.</p>}
      {ownRequest && <p>You started this run, so others must approve.</p>}
      <div className="decision">
        <input ref={reason} aria-label="Reason" placeholder="Reason (optional)" />
        <button type="button" className="danger" disabled={busy} onClick={() => decide.mutate("deny")}>
          Deny
        </button>
        {!approved && !ownRequest && (
          <button type="button" className="primary" disabled={busy} onClick={() => decide.mutate("approve")}>
            Approve
          </button>
        )}
      </div>
      <Failed error={decide.error} />
    </>
  );
}
