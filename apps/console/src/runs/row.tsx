import type { Run } from "@watchbill/sdk";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { costOf, counted } from "../parts/format.ts";
import { runLink } from "../parts/ids.ts";
import { Status } from "../parts/status.tsx";
import { Ago } from "../parts/time.tsx";

export function RunRow({ run, approvals }: { run: Run; approvals: number }): ReactNode {
  const waits = [
    approvals > 0 && counted(approvals, "approval"),
    run.questions.length > 0 && counted(run.questions.length, "question"),
  ].filter(Boolean);
  return (
    <li>
      <Link href={runLink(run.id)} className={waits.length > 0 ? "run-row needs" : "run-row"}>
        <Status state={run.status} />
        <span className="what">
          <strong className="clip">{run.title || run.id}</strong>
          <span className="clip muted">
            {waits.length > 0 && <strong className="wait">Waits for {waits.join(" and ")} · </strong>}
            {[run.agentID, run.requester, run.id].filter(Boolean).join(" · ")}
          </span>
        </span>
        <span className="muted figure">{costOf(run.usage)}</span>
        <span className="muted figure">
          <Ago time={run.startedAt} />
        </span>
      </Link>
    </li>
  );
}
