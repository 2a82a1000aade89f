import { readResult, sendWork, viewRun } from "@watchbill/journal";
import { retention } from "@watchbill/platform";
import { type IncidentRecord, isFinal } from "@watchbill/protocol";
import type { GatewayContext } from "../context.ts";
import { hasNews, writeNews } from "./briefing.ts";
import { callerFor } from "./caller.ts";
import { runIdOf } from "./incident.ts";
import type { Records } from "./records.ts";
import { withdraw } from "./withdrawal.ts";

/** Tells an incident's run what has changed, withdraws its approvals once it is resolved, and notes its end. */
export async function follow(
  context: GatewayContext,
  records: Records,
  { place, seen }: { place: string; seen: IncidentRecord },
): Promise<IncidentRecord> {
  const { settings, store } = context;
  const runId = runIdOf(seen);

  function end(): Promise<IncidentRecord> {
    return records.edit(place, seen, (now) => {
      if (now.endedMs) return false;
      Object.assign(now, { endedMs: Date.now(), unsent: "" });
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
    const input = { id: `alerts:${messages}`, kind: { case: "steer" as const, value: unsent } };
    await sendWork(store, "urgent", { runId, input });
    return records.edit(place, seen, (now) => {
      if (now.messages !== messages || !now.unsent) return false;
      now.unsent = "";
      return true;
    });
  }

  if (await readResult(context, runId)) return end();
  let record = seen;
  if (hasNews(seen, Date.now()) && (await mayInterrupt()))
    record = await records.edit(place, seen, (now) => writeNews(settings, now, Date.now()));
  if (record.unsent) record = await send(record);
  if (!record.closedMs && Date.now() - record.openedMs < retention(settings).keepMs) return record;

  // Retention may have removed the run while no gateway was up.
  const run = await viewRun(context, runId);
  if (!run || isFinal(run.status)) return end();
  const { name } = callerFor(context, record);
  if (record.closedMs) await Promise.all(run.approvals.map((approval) => withdraw(context, approval, name)));
  return record;
}
