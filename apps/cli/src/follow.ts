import { type Approval, isFault, isFinal, type Run, RunSchema } from "@watchbill/protocol";
import type { Client } from "@watchbill/sdk";
import type { Connection } from "./connection.ts";
import { note, print, printJson } from "./terminal/output.ts";
import { showProgress } from "./terminal/progress.ts";
import type { Decider } from "./terminal/question.ts";
import { describeRun } from "./terminal/report.ts";

const STILL_PENDING_MS = 1000;

/** Puts an approval to the decider, unless somebody else settles it first. False: there is nobody to ask. */
async function settle(client: Client, approval: Approval, decider: Decider): Promise<boolean> {
  const isPending = async (): Promise<boolean> =>
    (await client.run(approval.runId)).approvals.some(({ id }) => id === approval.id);
  if (!(await isPending())) return true;

  const needless = new AbortController();
  const check = async (): Promise<unknown> => (await isPending().catch(() => false)) || needless.abort();
  const watch = setInterval(check, STILL_PENDING_MS);
  const answer = await decider(approval, needless.signal).finally(() => clearInterval(watch));
  if (!answer) return needless.signal.aborted && settle(client, approval, decider);
  try {
    if ((await client.decide(approval.id, answer.decision, answer.reason)).status !== "pending") return true;
    note("Your approval is recorded, and another is needed.");
  } catch (error) {
    if (!isFault(error, "CONFLICT", "FORBIDDEN")) throw error;
    note(error.message);
    return error.code === "CONFLICT";
  }
  return false;
}

interface Following {
  decider?: Decider;
  /** The command started the run, so Ctrl-C cancels it. Otherwise Ctrl-C only stops watching. */
  ours?: boolean;
  /** The run has been cancelled, so it will not wait for long. */
  cancelled?: boolean;
}

/** Shows a run live until it ends, or until it waits and there is nobody to ask. */
export async function follow(connection: Connection, runId: string, following: Following): Promise<Run> {
  const progress = showProgress();
  let { decider, cancelled } = following;
  let after: string | undefined;
  const cancel = (): void => {
    progress.clear();
    note("Cancelling the run. Press Ctrl-C again to leave at once.");
    cancelled = true;
    void connection.ask((client) => client.cancel(runId)).catch((error: Error) => note(error.message));
  };

  /** Gives nothing if the stream broke after it had got further. */
  async function watch(client: Client): Promise<Run | undefined> {
    const from = after;
    try {
      for await (const { event, cursor } of client.events(runId, after)) {
        progress.show(event);
        if (event.approval && decider && !cancelled) {
          progress.clear();
          if (!(await settle(client, event.approval, decider))) decider = undefined;
        }
        after = cursor ?? after;
        const run = event.type === "parked" && !decider && !cancelled ? await client.run(runId) : undefined;
        if (run?.status === "waiting") return run;
      }
      const run = await client.run(runId);
      return isFinal(run.status) ? run : undefined;
    } catch (error) {
      if (after !== from && isFault(error, "UNAVAILABLE")) return undefined;
      throw error;
    }
  }

  if (following.ours) process.once("SIGINT", cancel);
  try {
    for (;;) {
      const run = await connection.ask(watch);
      if (run) return run;
    }
  } finally {
    process.off("SIGINT", cancel);
    progress.clear();
  }
}

/** Prints a run as a command's answer, and gives the exit code. */
export function conclude(run: Run, json: boolean | undefined): number {
  if (json) printJson(RunSchema, run);
  else print(`\n${describeRun(run)}`);
  if (run.status !== "waiting") return run.status === "completed" ? 0 : 1;
  note(
    `\nThe run is kept, and goes on after \`watchbill approvals approve ${run.approvals[0]?.id}\` (or deny).`,
  );
  return 3;
}
