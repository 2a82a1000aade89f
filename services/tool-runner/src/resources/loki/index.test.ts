import { expect, test } from "vitest";
import { listen, opened } from "../../../../../test/support/resource.ts";
import { loki } from "./index.ts";

const range = { start: "2026-01-01T00:00:00Z", end: "2026-01-01T01:00:00Z" };
const T = Date.parse(range.start) / 1000;
const success = (resultType, result) =>
  JSON.stringify({ status: "success", data: { resultType, result, stats: {} } });

async function ask(body, input = {}, status = 200) {
  const { url, received } = await listen((_, response) => response.writeHead(status).end(body));
  const output = await opened(loki, { url }).call("loki_query", { query: '{app="web"}', ...range, ...input });
  return { ...output, asked: received.map((request) => new URL(request.url, url)) };
}

test("streams are merged by the nanosecond, with their labels said once", async () => {
  const result = [
    {
      stream: { app: "web", pod: "a" },
      values: [
        [`${T + 1}000000000`, "third\n", {}],
        [`${T}000000001`, "first"],
      ],
    },
    { stream: { app: "web", pod: "b" }, values: [[`${T}000000002`, "second"]] },
  ];
  const { text, asked } = await ask(success("streams", result), { limit: 3 });
  expect(text.split("\n")).toEqual([
    expect.stringContaining("That is the limit"),
    'Common labels: {app="web"}',
    '[1] {pod="a"}',
    '[2] {pod="b"}',
    "2026-01-01T00:00:00.000Z [1] first",
    "2026-01-01T00:00:00.000Z [2] second",
    "2026-01-01T00:00:01.000Z [1] third",
  ]);
  expect(asked[0].pathname).toBe("/loki/api/v1/query_range");
  expect(Object.fromEntries(asked[0].searchParams)).toMatchObject({
    start: "2026-01-01T00:00:00.000Z",
    limit: "3",
    direction: "backward",
  });
});

test.each([
  [success("streams", []), 200, "No lines match"],
  [
    success("matrix", [
      {
        metric: {},
        values: [
          [T, "1"],
          [T + 15, "3"],
        ],
      },
    ]),
    200,
    "min 1, max 3, mean 2, last 3",
  ],
  ["parse error at line 1, col 2", 400, "Correct the query and call again.\nparse error"],
  ["no org id\n", 401, "url and headers.\nno org id"],
  ["<html>", 200, "not this API's"],
])("the reply %s is explained", async (body, status, says) => {
  expect((await ask(body, {}, status)).text).toContain(says);
});

test.each([
  { start: "yesterday" },
  { start: "1h", end: "2h" },
  { start: "2026-01-01T00:00:00" },
  { limit: 0 },
])("%j is refused", async (input) => {
  expect(await ask("", input)).toMatchObject({ isError: true, asked: [] });
});
