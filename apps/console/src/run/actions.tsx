import type { Action, Run } from "@watchbill/sdk";
import { type ReactNode, useState } from "react";
import { Link, useLocation } from "wouter";
import { useChange } from "../gateway/queries.ts";
import { path, post } from "../gateway/request.ts";
import { useMay } from "../gateway/roles.ts";
import { reveal } from "../parts/exact.tsx";
import { runLink } from "../parts/ids.ts";
import { Failed } from "../parts/states.tsx";
import { Status } from "../parts/status.tsx";

const SHOWN_AT_FIRST = 6;

const MEANINGS: Record<string, string> = {
  waiting: "It needs an approval",
  proposed: "Not run",
  attempted: "It ran, and nothing checked the outcome",
  verified: "It ran, and the outcome was checked",
  uncertain: "It may or may not have happened. Check before you repeat it",
};

function Apply({ id }: { id: string }): ReactNode {
  const [, navigate] = useLocation();
  const apply = useChange(async () => navigate(runLink((await post<Run>(path`/v1/actions/${id}/apply`)).id)));
  return (
    <>
      <button
        type="button"
        title="Asks for its approval"
        disabled={apply.isPending}
        onClick={() => apply.mutate()}
      >
        Apply…
      </button>
      <Failed error={apply.error} />
    </>
  );
}

function ActionRow({ action, mayApply }: { action: Action; mayApply: boolean }): ReactNode {
  const { id, tool, rule, decidedBy, application } = action;
  const state = application?.state ?? action.state;
  return (
    <li className="action">
      <p className="line spread">
        <Link href={runLink(id)}>{tool}</Link>
        <Status state={state} />
      </p>
      <code className="brief">{reveal(JSON.stringify(action.arguments ?? {}).slice(0, 300))}</code>
      <p className="muted">
        {MEANINGS[state] ?? (decidedBy && state === "denied" ? "Not run" : `Rule: ${rule}`)}.{" "}
        {decidedBy && `Decided by ${decidedBy}.`}
        {application && <Link href={runLink(application.runId)}>Applied in another run.</Link>}
      </p>
      {state === "proposed" && mayApply && <Apply id={id} />}
    </li>
  );
}

export function Actions({ run }: { run: Run }): ReactNode {
  // Until a run ends, a call that is on its way through approval is listed as proposed too.
  const mayApply = useMay()("approver", run.space) && !!run.finishedAt;
  const asked = new Set(run.approvals.map(({ id }) => id));
  const [all, setAll] = useState(false);
  // One whose outcome nobody knows is never left out.
  const shown = run.actions.filter(
    ({ state }, place) => all || place < SHOWN_AT_FIRST || state === "uncertain",
  );
  return (
    <section className="card" aria-labelledby="actions">
      <h2 id="actions">Actions</h2>
      {shown.length === 0 && <p className="muted">{run.finishedAt ? "None." : "None yet."}</p>}
      <ul className="stack">
        {shown.map((action) => (
          <ActionRow
            key={action.id}
            action={asked.has(action.id) ? { ...action, state: "waiting" } : action}
            mayApply={mayApply}
          />
        ))}
      </ul>
      {shown.length < run.actions.length && (
        <button type="button" onClick={() => setAll(true)}>
          Show all {run.actions.length}
        </button>
      )}
    </section>
  );
}
