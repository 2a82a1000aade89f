import { create } from "@bufbuild/protobuf";
import { digestOf, type Settings } from "@watchbill/platform";
import { type AlertPlan, AlertPlanSchema } from "@watchbill/protocol";
import type { Labels, Signal, Source } from "./sources.ts";

type Route = Settings["alerts"]["routes"][number];

/** The alerts of one delivery that belong to one incident. */
export interface Batch {
  key: string;
  plan: AlertPlan;
  signals: Signal[];
}

/** A label that is missing is empty, as in Prometheus. */
function labelOf(labels: Labels, name: string): string {
  return (Object.hasOwn(labels, name) && labels[name]) || "";
}

function matches({ match }: Route, labels: Labels): boolean {
  return Object.entries(match).every(([name, wanted]) => {
    const value = labelOf(labels, name);
    if (typeof wanted === "string") return value === wanted;
    return Array.isArray(wanted) ? wanted.includes(value) : wanted.regex.test(value);
  });
}

/** `fallback` is the agent for an alert whose route names none. */
export function route(
  { alerts }: Settings,
  signals: Signal[],
  { source, fallback }: { source: Source; fallback: string },
): Batch[] {
  const batches = new Map<string, Batch>();
  for (const signal of signals) {
    const { labels, group, externalId } = signal;
    const found: Partial<Route> = alerts.routes.find((one) => matches(one, labels)) ?? {};
    const { agent = fallback, mode, budget, groupBy = alerts.groupBy } = found;
    const values = groupBy?.map((name) => [name, labelOf(labels, name)]);
    // Alerts that have none of the labels have nothing in common.
    const kin = values?.some(([, value]) => value) ? values : [source, group];
    // No alert may join a run that has another agent or mode than it would have been given.
    const key = digestOf(JSON.stringify([agent, mode, kin])).slice(0, 32);
    const batch = batches.get(key) ?? {
      key,
      plan: create(AlertPlanSchema, { source, agent, mode, budget, externalId }),
      signals: [],
    };
    batch.signals.push(signal);
    batches.set(key, batch);
  }
  return [...batches.values()];
}
