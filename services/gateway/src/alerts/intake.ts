import { setTimeout as sleep } from "node:timers/promises";
import { create } from "@bufbuild/protobuf";
import { digestOf } from "@watchbill/platform";
import { AlertMarkSchema, Fault, type IncidentRecord, required, splitName } from "@watchbill/protocol";
import { type Identity, rolesIn } from "../api/contract.ts";
import type { GatewayContext } from "../context.ts";
import { hasNews } from "./briefing.ts";
import { detailOf, packDetail } from "./detail.ts";
import type { Investigations } from "./investigations.ts";
import { places } from "./records.ts";
import { needsOf } from "./roll.ts";
import { agentNamer, type Batch, route } from "./routing.ts";
import type { Signal, Source } from "./sources.ts";

interface Delivery {
  source: Source;
  sender: Identity;
  /** The agent that the URL names. */
  fallback: string;
  signals: Signal[];
}

/** How long an answer waits for its runs to start. PagerDuty allows five seconds in all. */
const PATIENCE_MS = 2000;

/** Gives the function that stores a delivery, and then gives the incidents that its alerts belong to. */
export function intake(
  context: GatewayContext,
  investigations: Investigations,
): (delivery: Delivery) => Promise<IncidentRecord[]> {
  const { settings, log } = context;
  const { records } = investigations;

  /** A PagerDuty incident's priority or service can change, and its resolution must still find it. */
  async function pin(signal: Signal, { sender, fallback }: Delivery): Promise<Signal> {
    const place = places.pinned(digestOf(JSON.stringify([signal.id, sender.name, fallback])));
    const { marks } = await records.change(place, (record) => {
      if (record.marks.length > 0) return false;
      record.marks = [create(AlertMarkSchema, { past: true, detail: packDetail(signal) })];
      record.changedMs = Date.now();
      return true;
    });
    return { ...signal, labels: detailOf(required(marks[0], "alert")).labels };
  }

  function authorise(batch: Batch, sender: Identity): Batch {
    const { key, plan } = batch;
    if (!plan.agent || rolesIn(sender, splitName(plan.agent).space).some(dispatches)) return batch;
    // Three refusals would turn the subscription off. The key is another, so that it joins nothing.
    if (plan.source === "pagerduty") return { ...batch, key: `${key}-refused`, plan: { ...plan, agent: "" } };
    throw new Fault(
      "FORBIDDEN",
      `${sender.name} needs the role dispatcher in the space of the agent that these alerts go to. ` +
        "Grant it, or name another agent as space/agent.",
    );
  }

  /** The alerts are safe by now, and the sweep does whatever is not done here. */
  async function hasten({ key }: Batch, record: IncidentRecord): Promise<IncidentRecord> {
    const isNew = needsOf(record) === "start" && !record.reason;
    if (!isNew && !hasNews(record, Date.now())) return record;
    const behind = investigations.waitingRank >= investigations.rank(record);
    const advancing = investigations.advance(places.latest(key), record, behind).catch((error: unknown) => {
      log.warn({ err: error, incident: record.id }, "an incident could not be advanced");
      return record;
    });
    if (!isNew && !record.closedMs) return record;
    const advanced = await Promise.race([advancing, sleep(PATIENCE_MS, record, { ref: false })]);
    return isNew ? advanced : record;
  }

  return async (delivery) => {
    const { source, sender, fallback, signals } = delivery;
    if (!sender.grants.some(({ role }) => dispatches(role)))
      throw new Fault("FORBIDDEN", `Sending alerts needs the role dispatcher, which ${sender.name} lacks.`);
    const steady =
      source === "pagerduty" ? await Promise.all(signals.map((one) => pin(one, delivery))) : signals;
    const nameOf = await agentNamer(context);
    const batches = route(settings, steady, { source, fallback, nameOf }).map((batch) =>
      authorise(batch, sender),
    );
    const kept = await Promise.all(
      batches.map(async (batch) => ({ batch, record: await records.keep(places.latest(batch.key), batch) })),
    );
    if (kept.length > 1) kept.sort((a, b) => investigations.rank(b.record) - investigations.rank(a.record));
    return Promise.all(
      kept.filter(({ record }) => record.id).map(({ batch, record }) => hasten(batch, record)),
    );
  };
}

function dispatches(role: string): boolean {
  return role === "dispatcher" || role === "admin";
}
