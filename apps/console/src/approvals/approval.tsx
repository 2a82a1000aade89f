import type { Approval } from "@watchbill/sdk";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Arguments, Diff, Exact } from "../parts/exact.tsx";
import { rootOf, runLink } from "../parts/ids.ts";
import { TimeLeft } from "../parts/time.tsx";
import { Decision } from "./decision.tsx";

const EFFECTS: Record<string, string> = {
  read: "Changes nothing",
  workspace: "Changes only the workspace",
  idempotent: "Changes something outside, and is safe to repeat",
  reconcilable: "Changes something outside, and can be checked afterwards",
  irreversible: "May not be possible to undo",
};

function Fact({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

function describeNeed({ count, roles, groups }: Approval["needs"][number]): string {
  const among = [...groups, ...roles].join(" or ");
  return `${count === 1 ? "1 person" : `${count} people`}${among && ` from ${among}`}`;
}

/** Every line of a diff has a prefix, so this one can only be the runner's. */
const CUT = /^\[… \d+ of \d+ bytes left out …\]$/m;

function LongChange({ diff, values }: { diff: string; values: object | undefined }): ReactNode {
  return (
    <>
      <p className="notice bad">
        This change is too long for its diff, which leaves out the middle. The arguments are whole.
      </p>
      <details>
        <summary>The start and the end of the diff</summary>
        <Diff text={diff.replace(/^\[.*read_output, id \w+\.\]$/m, "")} />
      </details>
      <details>
        <summary>The arguments</summary>
        <Arguments values={values} />
      </details>
    </>
  );
}

export function ApprovalCard({ approval, place }: { approval: Approval; place: number }): ReactNode {
  const { id, agentID, tool, diff, command, effect, resource, agentReason, needs, approvedBy } = approval;
  const demands = needs.filter(({ count, roles, groups }) => count > 1 || roles.length + groups.length > 0);
  return (
    <article className="card needs" aria-label={`Approval of ${tool}`}>
      <header className="line spread">
        <h2>
          {agentID} asks to run <Exact text={tool} />
        </h2>
        <TimeLeft until={approval.expiresAt} />
      </header>
      {diff && CUT.test(diff) ? (
        <LongChange diff={diff} values={approval.arguments} />
      ) : (
        <>
          {diff && <Diff text={diff} />}
          <Arguments values={approval.arguments} />
        </>
      )}
      {command && (
        <pre>
          <Exact text={command} />
        </pre>
      )}
      <dl className="facts">
        <Fact name="Effect">
          <span className={effect === "irreversible" ? "bad" : undefined}>{EFFECTS[effect] ?? effect}</span>
          {resource && resource !== "workspace" && <span className="muted"> · on {resource}</span>}
        </Fact>
        {agentReason && (
          <Fact name="Agent says">
            <Exact text={agentReason} />
          </Fact>
        )}
        <Fact name="Why ask">
          <Exact text={approval.reason} /> <span className="muted">({approval.rule})</span>
        </Fact>
        <Fact name="Who asks">
          {[approval.requester, ...approval.lineage].join(" → ")} in{" "}
          <Link href={runLink(id)}>{rootOf(id)}</Link>
        </Fact>
        {demands.length > 0 && (
          <Fact name="Needs">
            {demands.map(describeNeed).join(", and ")}.{" "}
            <strong>
              {approvedBy.length > 0
                ? `Approved so far by ${approvedBy.join(", ")}.`
                : "Nobody has approved yet."}
            </strong>
          </Fact>
        )}
      </dl>
      <Decision approval={approval} place={place} />
    </article>
  );
}
