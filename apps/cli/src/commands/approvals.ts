import { rootOf } from "@watchbill/protocol";
import type { Paging } from "@watchbill/sdk";
import { follow } from "../follow.ts";
import { print, printData } from "../terminal/output.ts";
import { personAtTerminal } from "../terminal/question.ts";
import { describeApproval, describeRun } from "../terminal/report.ts";
import { type Invocation, reconnect, using } from "./invocation.ts";
import { look, noteNextPage } from "./runs.ts";

export async function listApprovals({
  limit,
  pageToken,
  ...invocation
}: Invocation & Paging): Promise<number> {
  const page = await look(invocation, (client) => client.approvals({ limit, pageToken }));
  if (invocation.json) printData(page);
  else print(page.approvals.map(describeApproval).join("\n\n") || "Nothing waits for approval.");
  noteNextPage(page.nextPageToken);
  return 0;
}

export function decide(
  id: string,
  decision: "approve" | "deny",
  invocation: Invocation & { reason?: string },
): Promise<number> {
  return using(reconnect(invocation, "run"), async (connection) => {
    const approval = await connection.ask((client) => client.decide(id, decision, invocation.reason));
    if (invocation.json) printData(approval);
    else
      print(
        approval.status === "pending"
          ? `${id} has your approval, and needs another.`
          : `${id} is ${approval.status}.`,
      );

    // With no other instance to carry the run on, the approval would lapse unused.
    if (approval.status !== "pending" && (await connection.advert())?.pid === process.pid) {
      const run = await follow(connection, rootOf(id), { decider: personAtTerminal() });
      if (!invocation.json) print(`\n${describeRun(run)}`);
    }
    return 0;
  });
}
