import { expect, test } from "vitest";
import { watchbill } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { call, calls } from "./support/model.ts";

test("runs are filtered by status, agent, label, time and text, and paged, on every gateway", async () => {
  const system = await deploy({
    agents: { solo: {}, writer: {}, broken: {} },
    parts: {
      writer: [calls(call("write", { path: "a", content: "" }))],
      broken: [{ fail: { status: 400 } }],
    },
  });
  const ids = async (query, options) =>
    (await system.http("GET", `/v1/runs?${query}`, undefined, options)).body.runs
      .map(({ id }) => id)
      .join(" ");
  await system.result("solo", "a", { labels: { team: "pay", env: "prod" } });
  expect(await ids("")).toBe("a");
  await system.result("broken", "b", { labels: { team: "pay" } });
  const { startedAt } = await system.result("solo", "c", { followUp: "a" });
  await system.publish(dispatch("writer", "d", { messages: [{ role: "user", content: "Disk\nis FULL" }] }));
  const { title, approvals } = await system.waiting("d");
  expect(title).toBe("Disk is FULL");

  const gateway = await system.serve("gateway");
  for (const [query, expected] of Object.entries({
    "": "d c b a",
    "status=waiting": "d",
    "status=running": "",
    "status=failed&status=waiting": "d b",
    "agent=solo": "c a",
    "agent=ops/solo": "c a",
    "agent=olo": "",
    "label=team=pay": "c b a",
    "label=team=pay&label=env=prod&status=completed": "c a",
    [`since=${startedAt}`]: "d c",
    [`until=${startedAt}`]: "b a",
    "search=is%20full": "d",
  })) {
    expect([query, await ids(query), await ids(query, { gateway })]).toEqual([query, expected, expected]);
  }

  const first = (await system.http("GET", "/v1/runs?label=team=pay&limit=2")).body;
  const second = (
    await system.http("GET", `/v1/runs?label=team=pay&limit=2&pageToken=${first.nextPageToken}`)
  ).body;
  expect([first.runs.length, second.runs[0].id, second.nextPageToken]).toEqual([2, "a", undefined]);

  await system.approve(approvals[0].id);
  await system.finished("d");
  const env = { WATCHBILL_URL: gateway.url, WATCHBILL_TOKEN: system.data.secret("token") };
  const { json } = await watchbill(["runs", "--status", "completed", "--label", "env=prod", "--json"], {
    env,
  });
  expect(json.runs.map(({ id }) => id)).toEqual(["c", "a"]);
  expect(await ids("status=completed")).toBe("d c a");
  for (const query of ["status=done", "label=team", "since=yesterday", "since=3"])
    expect((await system.http("GET", `/v1/runs?${query}`)).status).toBe(400);
});

test("a gateway that starts late reads a long list whole", async () => {
  const system = await deploy({ agents: { solo: { tools: [] } } });
  const all = Array.from({ length: 150 }, (_, n) => `r${n}`);
  await Promise.all(all.map((id) => system.result("solo", id)));
  const { runs } = (await system.http("GET", "/v1/runs?limit=1000&status=completed")).body;
  expect(runs.map(({ id }) => id).sort()).toEqual(all.sort());
});
