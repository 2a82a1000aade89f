import { create } from "@bufbuild/protobuf";
import { OriginSchema } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { CallerLimits } from "./limits.ts";

const refused = { code: "RATE_LIMITED", retryAfterSeconds: 1 };
const caller = (name: string, more = {}) => ({
  ...{ name, groups: [], grants: [], signal: new AbortController().signal },
  ...more,
});
const alert = caller("alerts:grafana", { origin: create(OriginSchema) });
const one = async () =>
  (async function* () {
    yield 1;
  })();

test("each caller has a rate of their own, and alerts have none", async () => {
  const limits = new CallerLimits({ requestsPerSecond: 1, waits: 1 });
  for (const who of [caller("a"), caller("b"), alert, alert]) await limits.count(who);
  await expect(limits.count(caller("a"))).rejects.toMatchObject(refused);
});

test("a place is freed when its stream ends or fails to open, its wait ends, or its caller goes", async () => {
  const limits = new CallerLimits({ requestsPerSecond: 1, waits: 1 });
  const gone = new AbortController();
  for await (const item of await limits.streaming(caller("a"), one)) expect(item).toBe(1);
  await expect(limits.streaming(caller("a"), () => Promise.reject(new Error("no")))).rejects.toThrow("no");
  await limits.waiting(caller("a"), async () => {});
  await limits.streaming(caller("a", { signal: gone.signal }), one);
  await expect(limits.waiting(caller("a"), async () => {})).rejects.toMatchObject(refused);
  for (const who of [caller("b"), alert, alert]) await limits.streaming(who, one);
  gone.abort();
  await limits.streaming(caller("a"), one);
});
