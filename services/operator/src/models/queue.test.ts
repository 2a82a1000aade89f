import { getEventListeners } from "node:events";
import { expect, test } from "vitest";
import { createQueue } from "./queue.ts";

test("aborted work leaves the queue at once and never runs, and failed work frees its place", async () => {
  const queue = createQueue(1);
  const { signal } = new AbortController();
  const leaving = new AbortController();
  const ran: string[] = [];
  let fail;
  const blocked = new Promise((_, reject) => (fail = reject));
  const first = queue(signal, () => blocked);
  const second = queue(leaving.signal, async () => ran.push("second"));
  const third = queue(signal, async () => ran.push("third"));

  leaving.abort("cancelled");
  await expect(second).rejects.toBe("cancelled");
  await expect(queue(leaving.signal, async () => ran.push("late"))).rejects.toBe("cancelled");
  expect(ran).toEqual([]);
  fail("broken");
  await expect(first).rejects.toBe("broken");
  await third;
  expect([ran, getEventListeners(signal, "abort")]).toEqual([["third"], []]);
});
