import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { prometheus } from "../../services/tool-runner/src/resources/prometheus/index.ts";
import { launch, until } from "../support/command.ts";
import { scratch } from "../support/folders.ts";
import { listen, opened } from "../support/resource.ts";

const END = Math.floor(Date.now() / 60_000) * 60;
const at = (minute) => new Date((END - 3600 + minute * 60) * 1000).toISOString().replace(".000", "");

/** A real Prometheus, with the past hour of 30 pods. The last of them jumps at half past. */
async function start() {
  const samples = Array.from({ length: 30 }, (_, pod) =>
    Array.from(
      { length: 241 },
      (_, step) =>
        `errors{job="web",pod="p${pod}"} ${pod === 29 && step >= 120 ? 90 : pod} ${END - 3600 + step * 15}\n`,
    ),
  );
  const rule = { alert: "Errors", expr: "errors > 50", annotations: { summary: "{{ $labels.pod }} fails" } };
  const cwd = scratch({
    "past.txt": `${samples.flat().join("")}# EOF\n`,
    "rules.yml": JSON.stringify({ groups: [{ name: "web", rules: [rule] }] }),
    "prometheus.yml": JSON.stringify({ global: { evaluation_interval: "1s" }, rule_files: ["rules.yml"] }),
  });
  execFileSync("promtool", ["tsdb", "create-blocks-from", "openmetrics", "past.txt", "data"], { cwd });
  const { url, stop } = await listen(() => {});
  stop();
  const flags = [
    "--config.file=prometheus.yml",
    "--storage.tsdb.path=data",
    `--web.listen-address=${new URL(url).host}`,
  ];
  const server = launch("prometheus", flags, { cwd });
  await until(() => server.stderr.includes("Server is ready"));
  const { call } = opened(prometheus, { url });
  return async (tool, input) => (await call(tool, input)).text;
}

test("ranges, instants, alerts and mistakes, against Prometheus itself", async () => {
  const ask = await start();

  const lines = (await ask("prom_query_range", { query: "errors", start: at(0), end: at(60) })).split("\n");
  expect(lines.slice(0, 4)).toEqual([
    `30 series from ${at(0)} to ${at(60)}, every 15 s. These are the 20 highest. Filter or aggregate for the rest.`,
    'Common labels: errors{job="web"}',
    `{pod="p29"} min 29, max 90, mean 59.6266, last 90; 29 -> 90 between ${at(29.75)} and ${at(30)}`,
    '{pod="p28"} min 28, max 28, mean 28, last 28',
  ]);
  expect(lines).toHaveLength(22);

  for (const [tool, input, says] of [
    ["prom_query_range", { query: "max(errors)", start: "2h" }, /every 30 s.*29 -> 90.*begins at/s],
    ["prom_query_range", { query: "errors == 29" }, /ends at/],
    ["prom_query_range", { query: "vector(1)", start: "52w" }, /min 1, max 1/],
    ["prom_query", { query: "max(errors)" }, /\{\} 90$/],
    ["prom_query", { query: "max(errors)", time: "45m" }, /\{\} 29$/],
    ["prom_query", { query: 'errors{pod="p1"}[10m]' }, /min 1, max 1/],
    ["prom_query", { query: "1 + 1" }, /^2$/],
    ["prom_query", { query: "max(errors) / 0" }, /Infinity$/],
    ["prom_query", { query: "min(errors) / 0" }, /NaN$/],
    ["prom_query", { query: "absent_metric" }, /^No series match/],
    ["prom_query", { query: "sum(" }, /Correct the query.*parse error/s],
  ]) {
    expect(await ask(tool, input)).toMatch(says);
  }

  await until(async () => (await ask("prom_alerts")).includes("Errors"));
  expect(await ask("prom_alerts")).toMatch(
    /pod="p29".*firing, active since .*value 90\n {2}summary: p29 fails/s,
  );
});
