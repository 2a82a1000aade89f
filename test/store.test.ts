import { create } from "@bufbuild/protobuf";
import { TimeoutError } from "@nats-io/transport-node";
import { addresses, ListedSchema } from "@watchbill/protocol";
import { expect, test, vi } from "vitest";
import { deploy } from "./support/deployment.ts";

const address = addresses.record("run", "a");
const row = (runId) => create(ListedSchema, { runId });

test.each([
  ["small", "x"],
  ["in pieces", "x".repeat(1_500_000)],
])(
  "an append (%s) whose answer was lost is recognised as ours, and another's is not",
  async (_size, text) => {
    const { store, bus } = await (await deploy({ services: [] })).as("operator");
    const publish = bus.jetstream.publish.bind(bus.jetstream);
    let lose = false;
    vi.spyOn(bus.jetstream, "publish").mockImplementation(async (subject, ...rest) => {
      const losing = lose && subject === address.subject;
      if (!losing) return publish(subject, ...rest);
      lose = false;
      await publish(subject, ...rest).catch(() => {});
      throw new TimeoutError();
    });
    const appendOnce = (value) => {
      lose = true;
      return store.append(address, ListedSchema, { value, afterSeq: 0 });
    };

    const seq = await appendOnce(row(text));
    expect(await appendOnce(row(`${text}!`))).toBeUndefined();
    const stored = await store.last(address, ListedSchema);
    expect([stored.seq, stored.value.runId === text]).toEqual([seq, true]);
  },
);

test("a long subject is read whole, in far fewer requests than it has records", async () => {
  const { store, bus } = await (await deploy({ services: [] })).as("gateway");
  const ids = Array.from({ length: 1000 }, (_, n) => `r${n}`);
  await Promise.all(
    ids.map((runId) => store.push(addresses.started(runId), ListedSchema, create(ListedSchema, { runId }))),
  );

  const sentBefore = bus.nats.stats().outMsgs;
  const read = [];
  for await (const { value } of store.quickly(addresses.started("*"), ListedSchema, 0))
    read.push(value.runId);
  expect(read).toEqual(ids);
  expect(bus.nats.stats().outMsgs - sentBefore).toBeLessThan(100);
});
