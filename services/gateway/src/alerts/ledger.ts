import { create } from "@bufbuild/protobuf";
import { readResult, readStarted } from "@watchbill/journal";
import type { ServiceContext } from "@watchbill/platform";
import { type AlertCharge, AlertChargeSchema, AlertLedgerSchema } from "@watchbill/protocol";
import { Cells } from "./cells.ts";

const KEY = "ledger";
const HOUR_MS = 3600_000;
/** Far longer than it takes to start a run that has been charged for. */
const ABANDONED_MS = 10 * 60_000;

/** The hourly cap, as one record for all gateways. */
export class Ledger {
  readonly #context: ServiceContext;
  readonly #cells: Cells<typeof AlertLedgerSchema>;

  constructor(context: ServiceContext) {
    this.#context = context;
    this.#cells = new Cells(context.store, AlertLedgerSchema);
  }

  /** The part of the cap that an incident may use. */
  room(severe: boolean): { investigations: number; costUsd: number } {
    const { maxInvestigations, maxCostUsd, severeShare } = this.#context.settings.alerts.perHour;
    const kept = severe ? 0 : severeShare;
    return {
      investigations: maxInvestigations - Math.floor(maxInvestigations * kept),
      costUsd: maxCostUsd - maxCostUsd * kept,
    };
  }

  /** Charges for a run once, however often it is asked. Gives the reason if there is no room. */
  async charge(runId: string, { costUsd, severe }: { costUsd: number; severe: boolean }): Promise<string> {
    const room = this.room(severe);
    let reason = "";
    await this.#cells.change(KEY, (ledger) => {
      const atMs = Date.now();
      reason = "";
      if (ledger.charges.some((charge) => charge.runId === runId)) return false;
      const charges = ledger.charges.filter(({ endedMs }) => !endedMs || atMs - endedMs < HOUR_MS);
      const whose = severe ? "" : ", less the share for severe alerts";
      if (charges.filter((charge) => atMs - charge.atMs < HOUR_MS).length >= room.investigations)
        reason = `The cap on investigations is reached (alerts.perHour.maxInvestigations${whose}).`;
      else if (charges.reduce((sum, charge) => sum + charge.costUsd, costUsd) > room.costUsd)
        reason = `The cap on spend leaves no room for its budget (alerts.perHour.maxCostUsd${whose}).`;
      else ledger.charges = [...charges, create(AlertChargeSchema, { runId, atMs, costUsd })];
      return !reason;
    });
    return reason;
  }

  /** Lowers the charge for each run that has ended to what it spent. */
  async settle(): Promise<void> {
    const open = (await this.#cells.read(KEY))?.charges.filter(({ endedMs }) => !endedMs) ?? [];
    await Promise.all(open.map((charge) => this.#settle(charge)));
  }

  async #settle({ runId, atMs }: AlertCharge): Promise<void> {
    const result = await readResult(this.#context, runId);
    if (!result && (Date.now() - atMs < ABANDONED_MS || (await readStarted(this.#context, runId)))) return;
    await this.#cells.change(KEY, (ledger) => {
      const charge = ledger.charges.find((one) => one.runId === runId && one.atMs === atMs && !one.endedMs);
      if (!charge) return false;
      if (result) Object.assign(charge, { endedMs: Date.now(), costUsd: result.usage?.costUsd ?? 0 });
      else ledger.charges = ledger.charges.filter((one) => one !== charge);
      return true;
    });
  }
}
