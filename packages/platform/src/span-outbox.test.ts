import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { SpanOutbox } from "./span-outbox.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function filled(count) {
  const answers = [];
  const outbox = new SpanOutbox({ export: (_, answer) => answers.push(answer) }, {});
  for (let added = 0; added < count; added++) outbox.add({});
  const sent = vi.fn();
  void outbox.sent().then(sent);
  return { outbox, answers, sent };
}

test("a waiter is released by the answer to its last batch", async () => {
  const { answers, sent } = filled(513);
  for (const index of [0, 1]) {
    await vi.advanceTimersByTimeAsync(500);
    expect(sent).not.toHaveBeenCalled();
    answers[index]();
  }
  await vi.advanceTimersByTimeAsync(0);
  expect(sent).toHaveBeenCalled();
});

test.each([
  { stopping: false, boundMs: 5000 },
  { stopping: true, boundMs: 500 },
])(
  "a collector that hangs gets one request, a bounded queue and $boundMs ms",
  async ({ stopping, boundMs }) => {
    const { outbox, answers, sent } = filled(10_000);
    if (stopping) outbox.hurry();
    await vi.advanceTimersByTimeAsync(boundMs);
    expect([outbox.taken, answers.length, sent.mock.calls.length]).toEqual([2048, 1, 1]);
  },
);
