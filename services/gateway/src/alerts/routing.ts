import { create } from "@bufbuild/protobuf";
import { digestOf, type Settings } from "@watchbill/platform";
import { type AlertPlan, AlertPlanSchema } from "@watchbill/protocol";
import type { GatewayContext } from "../context.ts";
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

/** No alert may join a run that has another agent or mode than it would have been given. */
export function keyOf({ agent, mode, kin }: AlertPlan): string {
  return digestOf(JSON.stringify([agent, mode, kin])).slice(0, 32);
}

/** Gives an agent's one full name. A name that cannot be found now stays as it is. */
export async function agentNamer({ definitions }: GatewayContext): Promise<(agent: string) => string> {
  const names = (await definitions.current().catch(() => undefined))?.names;
  return (agent) => {
    try {
      return names?.knows(agent) ? names.resolve(agent) : agent;
    } catch {
      // It is ambiguous, which the held incident will say.
      return agent;
    }
  };
}

/** `fallback` is the agent for an alert whose route names none. */
export function route(
  { alerts }: Settings,
  signals: Signal[],
  { source, fallback, nameOf }: { source: Source; fallback: string; nameOf(agent: string): string },
): Batch[] {
  const batches = new Map<string, Batch>();
  for (const signal of signals) {
    const { labels, group, externalId } = signal;
    const found: Partial<Route> = alerts.routes.find((one) => matches(one, labels)) ?? {};
    const { agent = fallback, mode, budget, groupBy = alerts.groupBy } = found;
    // PagerDuty has grouped its alerts already, and each of its incidents is owed its own note.
    const values = source === "pagerduty" ? [] : groupBy?.map((name) => [name, labelOf(labels, name)]);
    // Alerts that have none of the labels have nothing in common.
    const kin = digestOf(JSON.stringify(values?.some(([, value]) => value) ? values : [source, group]));
    const plan = create(AlertPlanSchema, { source, agent: nameOf(agent), mode, budget, externalId, kin });
    const key = keyOf(plan);
    const batch = batches.get(key) ?? { key, plan, signals: [] };
    batch.signals.push(signal);
    batches.set(key, batch);
  }
  return [...batches.values()];
}
