import type { ReactNode } from "react";
import { useApprovals, useAskingRuns } from "../gateway/queries.ts";
import { Empty, Pending } from "../parts/states.tsx";
import { useTitle, useWaitingCount } from "../shell/waiting.ts";
import { ApprovalCard } from "./approval.tsx";
import { QuestionCard } from "./question.tsx";
import { Receipts } from "./receipts.tsx";

export function ApprovalsPage(): ReactNode {
  useTitle("Approvals");
  const { data, error } = useApprovals();
  const asking = useAskingRuns();
  const count = useWaitingCount();
  return (
    <div className="stack reading">
      <h1>Approvals</h1>
      {!data && <Pending error={error} />}
      {data && count === 0 && (
        <Empty title="Nothing waits for you">An agent that needs an approval or an answer asks here.</Empty>
      )}
      {data?.approvals.map((approval, place) => (
        <ApprovalCard key={approval.id} approval={approval} place={place} />
      ))}
      {data?.nextPageToken && <p className="muted">These are the oldest. More follow as they are decided.</p>}
      {asking.flatMap(({ questions, space }) =>
        questions.map((question) => <QuestionCard key={question.id} question={question} space={space} />),
      )}
      <Receipts />
    </div>
  );
}
