import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { defineOperation, type Kind } from "../contract.ts";
import { endpointSchema, openEndpoint } from "../endpoint.ts";
import { dataOf, labelsSchema } from "../prometheus/api.ts";
import { factor } from "../prometheus/labels.ts";
import { seriesSchema, summarise } from "../prometheus/series.ts";
import { rangeOf, rangeShape } from "../prometheus/time.ts";

const streamSchema = z.object({
  stream: labelsSchema,
  // Nanoseconds, the line, and perhaps its metadata.
  values: z.array(z.tuple([z.string().regex(/^\d+$/).transform(BigInt), z.string()], z.unknown())),
});
const resultSchema = z.discriminatedUnion("resultType", [
  z.object({ resultType: z.literal("streams"), result: z.array(streamSchema) }),
  z.object({ resultType: z.literal("matrix"), result: z.array(seriesSchema) }),
]);

export const loki: Kind = {
  open(declaration, host) {
    const request = openEndpoint(endpointSchema.parse(declaration), host);
    const operation = defineOperation({
      name: "loki_query",
      description:
        "Search logs with LogQL. Gives the newest matching lines in time order, or a summary of each series for a metric query.",
      effect: Effect.READ,
      input: z.strictObject({
        query: z.string().min(1).max(8000).describe('LogQL, such as {app="web"} |= "error".'),
        ...rangeShape,
        limit: z.number().int().min(1).max(1000).default(100),
      }),
      async run({ query, limit, ...given }, { signal }) {
        const range = rangeOf(given);
        const [start, end] = [iso(range.start * 1000), iso(range.end * 1000)];
        const reply = await request({
          path: "loki/api/v1/query_range",
          query: { query, start, end, step: range.step, limit, direction: "backward" },
          signal,
        });
        const { data, warnings } = dataOf(resultSchema, reply);
        const lines =
          data.resultType === "matrix" ? summarise(data.result, range) : merge(data.result, limit);
        return [...warnings, ...lines].join("\n");
      },
    });
    return { operations: async () => [operation] };
  },
};

function merge(streams: z.infer<typeof streamSchema>[], limit: number): string[] {
  const entries = streams
    .flatMap(({ values }, index) => values.toReversed().map(([ns, line]) => ({ ns, line, index })))
    .sort((a, b) => Number(a.ns - b.ns));
  if (entries.length === 0) return ["No lines match. Check the labels, or widen the range."];
  const { heading, own } = factor(streams.map(({ stream }) => stream));
  const isMixed = streams.length > 1;
  const cut =
    entries.length >= limit ? " That is the limit: for earlier ones, set end to the first time below." : "";
  return [
    `Lines: ${entries.length}, oldest first.${cut}`,
    ...heading,
    ...(isMixed ? streams.map(({ stream }, index) => `[${index + 1}] ${own(stream)}`) : []),
    ...entries.map(
      ({ ns, line, index }) =>
        `${iso(Number(ns / 1_000_000n))} ${isMixed ? `[${index + 1}] ` : ""}${line.trimEnd()}`,
    ),
  ];
}

function iso(ms: number): string {
  return new Date(Math.round(ms)).toISOString();
}
