import type { ReactNode } from "react";
import { ApprovalCard } from "../approvals/approval.tsx";
import { QuestionCard } from "../approvals/question.tsx";
import { useApprovals } from "../gateway/queries.ts";
import { useMay } from "../gateway/roles.ts";
import { rootOf } from "../parts/ids.ts";
import { Pending } from "../parts/states.tsx";
import { useTitle } from "../shell/waiting.ts";
import { Actions } from "./actions.tsx";
import { Budget } from "./budget.tsx";
import { Conclusion } from "./conclusion.tsx";
import { RunHeading } from "./heading.tsx";
import { useRun } from "./live.ts";
import { FollowUp, Steer } from "./message.tsx";
import { Work } from "./work.tsx";

/** `focusId` names the run, or an agent or a call within it. */
export function RunPage({ focusId }: { focusId: string }): ReactNode {
  const id = rootOf(focusId);
  const { data: run, error } = useRun(id);
  useTitle(run?.title || id);
  const mayDispatch = useMay()("dispatcher", run?.space ?? "");
  // Only the list of approvals says who has approved so far.
  const listed = useApprovals().data?.approvals;
  const pending = run?.approvals.map((approval) => listed?.find((one) => one.id === approval.id) ?? approval);
  return (
    <>
      {run ? <RunHeading run={run} /> : <Pending error={error} />}
      {run && (
        <div className="summary">
          <div className="stack">
            {pending?.map((approval, place) => (
              <ApprovalCard key={approval.id} approval={approval} place={place} />
            ))}
            {run.questions.map((question) => (
              <QuestionCard key={question.id} question={question} space={run.space} />
            ))}
            <Conclusion run={run}>
              {mayDispatch &&
                !run.applies &&
                (run.finishedAt ? <FollowUp run={run} /> : <Steer id={id} name={run.agentID} />)}
            </Conclusion>
          </div>
          <div className="stack">
            <Actions run={run} />
            <Budget run={run} />
          </div>
        </div>
      )}
      {/* It starts to read events without waiting for the run. */}
      {(run || !error) && <Work focusId={focusId} ready={run !== undefined} maySteer={mayDispatch} />}
    </>
  );
}
