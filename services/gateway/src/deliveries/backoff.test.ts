import { expect, test } from "vitest";
import { nextAttemptMs } from "./backoff.ts";
import { DeliveryError } from "./contract.ts";
import { retryAfterMs } from "./exchange.ts";

const HOUR = 3_600_000;
const next = (about, attempts, nowMs = 0) =>
  nextAttemptMs(new DeliveryError("No.", about), { attempts, nowMs, deadlineMs: HOUR });

test.each([
  [1, 1000],
  [4, 8000],
  [5000, 300_000],
])("after attempt %i, the pause is at most %i ms and most of that", (attempts, pauseMs) => {
  expect(next({}, attempts)).toBeLessThanOrEqual(pauseMs);
  expect(next({}, attempts)).toBeGreaterThanOrEqual(pauseMs * 0.75);
});

test.each([
  ["the receiver's wish outlasts the longest pause", { retryAfterMs: HOUR / 2 }, 0, HOUR / 2],
  ["the last attempt is at the deadline", {}, HOUR - 1, HOUR],
  ["none follows that", {}, HOUR, undefined],
  ["nor a wish beyond it", { retryAfterMs: 2 * HOUR }, 0, undefined],
  ["nor a refusal for good", { permanent: true }, 0, undefined],
])("%s", (_, about, nowMs, expected) => expect(next(about, 1, nowMs)).toBe(expected));

test.each([
  ["120", 120_000],
  ["Thu, 01 Jan 1970 00:01:00 GMT", 60_000],
  ["soon", undefined],
  ["", undefined],
])("Retry-After: %s", (header, expected) => expect(retryAfterMs(header, 0)).toBe(expected));
