import { expect, test } from "vitest";
import { Client, Timeline } from "../packages/sdk/src/index.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { call, calls, invoke } from "./support/model.ts";

test("a long tree's events give its whole timeline, and a call is there in full", async () => {
  const long = "x".repeat(3000);
  const reads = Array.from({ length: 60 }, (_, n) => calls(call("read", { path: `${n}` })));
  const system = await deploy({
    files: { 0: long },
    agents: { lead: { canInvokeAgents: ["solo"] }, solo: { maxIterations: 99 } },
    parts: {
      lead: [calls(invoke("solo", "Dig."))],
      solo: [...reads, calls(call("write", { path: "a", content: "" }))],
    },
  });
  await system.publish(dispatch("lead", "t"));
  await system.approve((await system.waiting("t")).approvals[0].id);
  await system.finished("t");

  const client = new Client({ url: system.live("gateway")[0].url, token: system.data.secret("token") });
  const timeline = new Timeline();
  for await (const event of client.events("t")) timeline.add(event);
  const [lead, solo] = timeline.lanes.values();
  expect(lead.items.map(({ kind }) => kind)).toEqual(["turn", "call", "turn"]);
  expect(lead.items[1].child).toBe(solo);
  expect(solo).toMatchObject({ name: "solo", task: "Dig.", depth: 1, status: "completed" });
  expect(solo.items).toHaveLength(2 * 61 + 1);

  const write = solo.items.at(-2);
  expect(write).toMatchObject({ state: "attempted", verdict: { verdict: "allow", decidedBy: ["admin"] } });
  const times = [write.startMs, write.wait.startMs, write.wait.endMs, write.ranMs, write.endMs];
  expect(times).toEqual(times.toSorted());
  expect(solo.items[1].result.length).toBeLessThan(1000);
  expect((await client.call(solo.items[1].id)).result).toBe(long);
  await expect(client.call("t~9-9")).rejects.toMatchObject({ code: "NOT_FOUND" });
});
