import { useMutationState } from "@tanstack/react-query";
import type { Approval } from "@watchbill/sdk";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { rootOf, runLink } from "../parts/ids.ts";
import { Status } from "../parts/status.tsx";

/** What this person has just settled, since its card is gone. */
export function Receipts(): ReactNode {
  const decided = useMutationState({
    filters: { mutationKey: ["decision"], status: "success" },
    select: ({ state }) => state.data as Approval,
  });
  return (
    <div role="status" className="stack">
      {decided
        .filter(({ status }) => status !== "pending")
        .map(({ id, status, tool }) => (
          <p key={id} className="card">
            <span>
              <Status state={status} /> {tool} in <Link href={runLink(rootOf(id))}>{rootOf(id)}</Link>
            </span>
          </p>
        ))}
    </div>
  );
}
