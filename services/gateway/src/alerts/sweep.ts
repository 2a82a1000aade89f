import { retention } from "@watchbill/platform";
import { addresses } from "@watchbill/protocol";
import type { GatewayContext } from "../context.ts";
import type { Investigations } from "./investigations.ts";
import { Roll, type Row } from "./roll.ts";
import { withdrawer } from "./withdrawal.ts";

/** Gives the chore that releases held incidents, follows runs, and finishes what a dead gateway began. */
export function sweeper(
  context: GatewayContext,
  investigations: Investigations,
): (signal: AbortSignal) => Promise<void> {
  const { bus, settings, log } = context;
  const roll = new Roll(context);
  const withdrawResolved = withdrawer(context);

  async function advance(
    row: Row,
    behind: boolean,
  ): Promise<{ capped: boolean; reason: string } | undefined> {
    try {
      const record = await investigations.records.read(row.place);
      if (record) return await investigations.advance(row.place, record, behind);
      roll.forget(row);
    } catch (error) {
      log.warn({ err: error, incident: row.id }, "an incident could not be advanced");
    }
    return undefined;
  }

  /** By severity and then by age. In a storm most rows cost nothing, since they stand behind one that is stuck. */
  async function release(rows: Row[], signal: AbortSignal): Promise<void> {
    let waitingRank = -1;
    const stuckAgents = new Set<string>();
    for (const row of rows.sort((a, b) => b.rank - a.rank || (a.id < b.id ? -1 : 1))) {
      if (signal.aborted) return;
      const behind = waitingRank >= 0;
      if (row.capped ? behind : row.state === "held" && stuckAgents.has(row.agent)) continue;
      const now = await advance(row, behind);
      if (now?.capped) waitingRank = Math.max(waitingRank, row.rank);
      else if (now?.reason) stuckAgents.add(row.agent);
    }
    investigations.waitingRank = waitingRank;
  }

  /** Opens the incident for alerts that no run has seen. The next sweep starts it, in its turn. */
  async function renew({ place }: Row): Promise<void> {
    const { records } = investigations;
    const plan = (await records.read(place))?.plan;
    if (plan) await records.keep(place, { plan, signals: [] });
  }

  async function remove(row: Row): Promise<void> {
    const { stream, subject } = addresses.incident(row.place);
    // Only up to the record that we saw, so an alert that has just come in stays.
    await bus.manager.streams.purge(stream, { filter: subject, seq: row.seq + 1 });
    roll.forget(row);
  }

  return async (signal) => {
    const rows = await roll.rows();
    await Promise.all(rows.filter(({ needs }) => needs === "following").map((row) => advance(row, false)));
    if (rows.length > 0) await investigations.ledger.settle();
    await release(
      rows.filter(({ needs }) => needs === "start"),
      signal,
    );
    for (const row of rows) if (!signal.aborted && row.dueMs <= Date.now()) await renew(row);
    await withdrawResolved(rows);
    const oldestMs = Date.now() - retention(settings).keepMs;
    for (const row of rows) {
      if (!signal.aborted && row.changedMs < oldestMs && row.needs !== "following") await remove(row);
    }
  };
}
