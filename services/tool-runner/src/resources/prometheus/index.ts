import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { defineOperation, type Kind } from "../contract.ts";
import { endpointSchema, openEndpoint } from "../endpoint.ts";
import { dataOf, labelsSchema } from "./api.ts";
import { factor } from "./labels.ts";
import { seriesSchema, summarise } from "./series.ts";
import { instantSchema, rangeOf, rangeShape, timeOf } from "./time.ts";

const ALERTS_MAX = 50;

const query = z.string().min(1).max(8000).describe("PromQL.");
const resultSchema = z.discriminatedUnion("resultType", [
  z.object({ resultType: z.enum(["vector", "matrix"]), result: z.array(seriesSchema) }),
  z.object({ resultType: z.enum(["scalar", "string"]), result: z.tuple([z.number(), z.string()]) }),
]);
const alertSchema = z.object({
  labels: labelsSchema,
  annotations: labelsSchema.nullish(),
  state: z.string(),
  activeAt: z.string().default(""),
  value: z.string(),
});

export const prometheus: Kind = {
  open(declaration, host) {
    const request = openEndpoint(endpointSchema.parse(declaration), host);
    const operations = [
      defineOperation({
        name: "prom_query",
        description: "Evaluate PromQL at one instant. Gives the highest series and their values.",
        effect: Effect.READ,
        input: z.strictObject({ query, time: instantSchema }),
        async run({ query, time }, { signal }) {
          const reply = await request({ path: "api/v1/query", query: { query, time: timeOf(time) }, signal });
          const { data, warnings } = dataOf(resultSchema, reply);
          const isSeries = data.resultType === "vector" || data.resultType === "matrix";
          return [...warnings, ...(isSeries ? summarise(data.result) : [data.result[1]])].join("\n");
        },
      }),
      defineOperation({
        name: "prom_query_range",
        description:
          "Evaluate PromQL over a range of time. Gives the highest series, each with its min, max, mean and last value, and when it changed.",
        effect: Effect.READ,
        input: z.strictObject({ query, ...rangeShape }),
        async run({ query, ...given }, { signal }) {
          const range = rangeOf(given);
          const reply = await request({ path: "api/v1/query_range", query: { query, ...range }, signal });
          const { data, warnings } = dataOf(z.object({ result: z.array(seriesSchema) }), reply);
          return [...warnings, ...summarise(data.result, range)].join("\n");
        },
      }),
      defineOperation({
        name: "prom_alerts",
        description: "List the alerts that are firing or pending in Prometheus.",
        effect: Effect.READ,
        input: z.strictObject({}),
        async run(_, { signal }) {
          const reply = await request({ path: "api/v1/alerts", signal });
          return listAlerts(
            dataOf(z.object({ alerts: z.array(alertSchema).nullable() }), reply).data.alerts ?? [],
          );
        },
      }),
    ];
    return { operations: async () => operations };
  },
};

function listAlerts(alerts: z.infer<typeof alertSchema>[]): string {
  if (alerts.length === 0) return "No alert is firing or pending.";
  const { heading, own } = factor(alerts.map(({ labels }) => labels));
  const lines = alerts
    .toSorted((a, b) => a.state.localeCompare(b.state) || b.activeAt.localeCompare(a.activeAt))
    .slice(0, ALERTS_MAX)
    .map(({ labels, annotations, state, activeAt, value }) =>
      [
        `${own(labels)} ${state}, active since ${activeAt.replace(/\.\d+/, "")}, value ${Number(value) || value}`,
        ...Object.entries(annotations ?? {}).map(([key, text]) => `  ${key}: ${text}`),
      ].join("\n"),
    );
  const cut =
    alerts.length > lines.length ? ` The first ${lines.length} follow. Query ALERTS for the rest.` : "";
  return [`Alerts: ${alerts.length}, firing and newest first.${cut}`, ...heading, ...lines].join("\n");
}
