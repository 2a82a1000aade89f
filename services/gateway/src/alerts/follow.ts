import { Journal, readResult, sendWork, viewRun } from "@watchbill/journal";
import { retention } from "@watchbill/platform";
import { type IncidentRecord, isFinal, type Run } from "@watchbill/protocol";
import type { GatewayContext } from "../context.ts";
import { hasNews, writeNews } from "./briefing.ts";
import { callerFor } from "./caller.ts";
import { runIdOf } from "./incident.ts";
import type { Records } from "./records.ts";
import { withdraw } from "./withdrawal.ts";

/** Failures that another try may not meet. A run that used up its budget would only do so again. */
const PASSING = ["MODEL_ERROR", "UNAVAILABLE", "RATE_LIMITED", "STORAGE_FULL", "INTERNAL"];

function inputIdOf(message: number): string {
  return `alerts:${message}`;
}

/** Tells an incident's run what has changed, withdraws its approvals once it is resolved, and notes its end. */
export async function follow(
  context: GatewayContext,
  records: Records,
  { place, seen }: { place: string; seen: IncidentRecord },
): Promise<IncidentRecord> {
  const { settings, store } = context;
  const runId = runIdOf(seen);

  async function end(run?: Run): Promise<IncidentRecord> {
    const heard = (await Journal.load(context, runId))?.run.inputs;
    return records.edit(place, seen, (now) => {
      if (now.endedMs) return false;
      // News that was sent as the run ended never reached it.
      for (const mark of now.marks) {
        if (mark.seenIn > 1 && !heard?.has(inputIdOf(mark.seenIn)))
          Object.assign(mark, { told: false, seenIn: 0 });
      }
      Object.assign(now, {
        endedMs: Date.now(),
        unsent: "",
        failed: PASSING.includes(run?.error?.code ?? ""),
      });
      return true;
    });
  }

  /** Steering would end the run's question to a person, and only a resolution is worth that. */
  async function mayInterrupt(): Promise<boolean> {
    return (
      seen.closedMs > 0 || !(await viewRun(context, runId))?.questions.some((one) => one.runId === runId)
    );
  }

  async function send({ unsent, messages }: IncidentRecord): Promise<IncidentRecord> {
    // Not through steerRun, whose inputs have random ids: this one is heard once, however many send it.
    const input = { id: inputIdOf(messages), kind: { case: "steer" as const, value: unsent } };
    await sendWork(store, "urgent", { runId, input });
    return records.edit(place, seen, (now) => {
      if (now.messages !== messages || !now.unsent) return false;
      now.unsent = "";
      return true;
    });
  }

  const result = await readResult(context, runId);
  if (result) return end(result);
  let record = seen;
  if (hasNews(seen, Date.now()) && (await mayInterrupt()))
    record = await records.edit(place, seen, (now) => writeNews(settings, now, Date.now()));
  if (record.unsent) record = await send(record);
  if (!record.closedMs && Date.now() - record.openedMs < retention(settings).keepMs) return record;

  // Retention may have removed the run while no gateway was up.
  const run = await viewRun(context, runId);
  if (!run || isFinal(run.status)) return end(run);
  const { name } = callerFor(context, record);
  if (record.closedMs) await Promise.all(run.approvals.map((approval) => withdraw(context, approval, name)));
  return record;
}
