import { digestOf } from "@watchbill/platform";
import { describeIssues, Fault, readJson } from "@watchbill/protocol";
import { z } from "zod";

export const SOURCES = ["alertmanager", "grafana", "pagerduty"] as const;
export type Source = (typeof SOURCES)[number];

export type Labels = Record<string, string>;

/** One alert of a delivery, whoever sent it. */
export interface Signal {
  /** The same in every episode of the alert. */
  id: string;
  /** Orders the episodes. Zero if the sender did not say. */
  startsMs: number;
  resolved: boolean;
  /** The sender's own grouping. */
  group: string;
  labels: Labels;
  annotations: Labels;
  url: string;
  externalId?: string;
}

const ALERTS_MAX = 10_000;

const text = z
  .string()
  .nullish()
  .transform((given) => given ?? "");
const pairs = z
  .record(z.string(), z.string())
  .nullish()
  .transform((given) => given ?? {});
const status = z.enum(["firing", "resolved"]);
/** Go writes a time that is not set as the year 1. */
const time = z.iso.datetime({ offset: true }).transform((given) => Math.max(0, Date.parse(given)));

const group = z.object({
  status: status.default("firing"),
  groupKey: text,
  groupLabels: pairs,
  externalURL: text,
  orgId: z.number().nullish(),
  alerts: z
    .array(z.unknown())
    .max(ALERTS_MAX, `send at most ${ALERTS_MAX}, with max_alerts`)
    .pipe(
      z.array(
        z.object({
          status: status.optional(),
          labels: z.record(z.string(), z.string()),
          annotations: pairs,
          startsAt: time.nullish(),
          generatorURL: text,
          valueString: text,
        }),
      ),
    ),
});

const envelope = z.object({ event: z.object({ event_type: z.string() }) });
const reference = z.object({ id: text, summary: text }).nullish();
const incidentEvent = z.object({
  event: z.object({
    occurred_at: time,
    data: z.object({
      id: z.string().min(1).max(64),
      title: text,
      html_url: text,
      urgency: text,
      service: reference,
      priority: reference,
    }),
  }),
});

function parse<Shape>(schema: z.ZodType<Shape>, json: unknown, source: Source): Shape {
  const { data, error } = schema.safeParse(json);
  if (!error) return data;
  throw new Fault(
    "INVALID_REQUEST",
    `${describeIssues(error)}. Send the standard webhook body of ${source}.`,
  );
}

function identify(labels: Labels): string {
  return digestOf(JSON.stringify(Object.entries(labels).sort(([a], [b]) => (a < b ? -1 : 1)))).slice(0, 20);
}

/** Grafana's body is Alertmanager's with more fields. A fingerprint may be missing, and only digests the labels. */
function readGroup(json: unknown, source: Source): Signal[] {
  const body = parse(group, json, source);
  return body.alerts.map((alert) => ({
    id: identify(alert.labels),
    startsMs: alert.startsAt ?? 0,
    resolved: (alert.status ?? body.status) === "resolved",
    group: `${body.orgId ?? ""} ${body.groupKey || identify(body.groupLabels)}`,
    labels: alert.labels,
    annotations: { ...alert.annotations, ...(alert.valueString && { values: alert.valueString }) },
    url: alert.generatorURL || body.externalURL,
  }));
}

function readPagerDuty(json: unknown): Signal[] {
  const type = parse(envelope, json, "pagerduty").event.event_type;
  const resolved = type === "incident.resolved";
  if (!resolved && type !== "incident.triggered" && type !== "incident.reopened") return [];
  const { occurred_at: startsMs, data } = parse(incidentEvent, json, "pagerduty").event;
  const labels = Object.entries({
    service: data.service?.summary,
    service_id: data.service?.id,
    priority: data.priority?.summary,
    urgency: data.urgency,
    severity: data.urgency === "high" ? "critical" : "warning",
  }).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return [
    {
      ...{ id: data.id, group: data.id, externalId: data.id, startsMs, resolved, url: data.html_url },
      labels: Object.fromEntries(labels),
      annotations: { summary: data.title },
    },
  ];
}

/** Gives nothing for an event that is of no interest. */
export function readSignals(source: Source, body: Uint8Array): Signal[] {
  return source === "pagerduty" ? readPagerDuty(readJson(body)) : readGroup(readJson(body), source);
}
