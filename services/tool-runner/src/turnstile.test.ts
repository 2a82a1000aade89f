import { setImmediate as tick } from "node:timers/promises";
import { expect, test } from "vitest";
import { turnstile } from "./turnstile.ts";

test("jobs wait their turn and run once, and an aborted one does not wait", async () => {
  const pass = turnstile(1);
  const [never, cancel] = [new AbortController(), new AbortController()];
  const ran = [];
  let release;
  const first = pass(
    never.signal,
    () =>
      new Promise((resolve) => {
        release = resolve;
      }),
  );
  const second = pass(never.signal, async () => ran.push("second"));
  const third = pass(cancel.signal, async () => ran.push("third"));
  await tick();
  expect(ran).toEqual([]);

  cancel.abort();
  await third;
  release();
  await Promise.all([first, second, tick()]);
  expect(ran).toEqual(["third", "second"]);
});
