import { isFault, isFinal } from "@watchbill/protocol";
import type { Client, Run, Timeline } from "@watchbill/sdk";
import type { Connection } from "./connection.ts";
import { note, print, printData } from "./terminal/output.ts";
import { showProgress } from "./terminal/progress.ts";
import { answererAtTerminal, type Decider } from "./terminal/question.ts";
import { describeRun } from "./terminal/report.ts";
import { settleApproval, settleQuestion } from "./terminal/settle.ts";

interface Following {
  decider?: Decider;
  /** The command started the run, so Ctrl-C cancels it. Otherwise Ctrl-C only stops watching. */
  ours?: boolean;
  /** The run has been cancelled, so it will not wait for long. */
  cancelled?: boolean;
  /** When the run was steered. Until that arrives, it only seems to wait. */
  steeredAt?: string;
}

/** Shows a run live until it ends, or until it waits and there is nobody to ask. */
export async function follow(connection: Connection, runId: string, following: Following): Promise<Run> {
  const progress = showProgress();
  let { decider, cancelled, steeredAt } = following;
  let answerer = answererAtTerminal();
  let after: string | undefined;
  const cancel = (): void => {
    progress.clear();
    note("Cancelling the run. Press Ctrl-C again to leave at once.");
    cancelled = true;
    void connection.ask((client) => client.cancel(runId)).catch((error: Error) => note(error.message));
  };

  /** The run, if it waits only for what nobody here can settle. */
  async function stuck(client: Client): Promise<Run | undefined> {
    if (cancelled || steeredAt || (decider && answerer)) return undefined;
    const run = await client.run(runId);
    const askable = [...run.approvals.map(() => decider), ...run.questions.map(() => answerer)];
    return run.status === "waiting" && askable.length > 0 && !askable.some(Boolean) ? run : undefined;
  }

  /** Gives nothing if the stream broke after it had got further. */
  async function watch(client: Client): Promise<Run | undefined> {
    const from = after;
    try {
      // The connection does the waiting, since the next gateway may be at another address.
      for await (const event of client.events(runId, { after, patienceMs: 0 })) {
        progress.show(event);
        if (event.approval && decider && !cancelled) {
          progress.clear();
          if (!(await settleApproval(client, event.approval, decider))) decider = undefined;
        }
        if (event.question && answerer && !cancelled) {
          progress.clear();
          if (!(await settleQuestion(client, event.question, answerer))) answerer = undefined;
        }
        after = event.cursor ?? after;
        if (event.type === "steered" && steeredAt && event.time >= steeredAt) steeredAt = undefined;
        const run = (event.type === "parked" || event.type === "steered") && (await stuck(client));
        if (run) return run;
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
export function conclude(run: Run, json: boolean | undefined, timeline?: Timeline): number {
  if (json) printData(run);
  else print(`\n${describeRun(run, timeline)}`);
  if (run.status !== "waiting") return run.status === "completed" ? 0 : 1;
  const remedies = [
    ...run.approvals.slice(0, 1).map(({ id }) => `\`watchbill approvals approve ${id}\` (or deny)`),
    ...run.questions.slice(0, 1).map(({ id }) => `\`watchbill runs answer ${id} TEXT\``),
  ];
  note(`\nThe run is kept, and goes on after ${remedies.join(" and ")}.`);
  return 3;
}
