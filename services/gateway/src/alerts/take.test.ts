import { create } from "@bufbuild/protobuf";
import { loadSettings } from "@watchbill/platform";
import { AlertPlanSchema, IncidentRecordSchema } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { stateOf } from "./incident.ts";
import { take } from "./take.ts";

const settings = loadSettings({});
const plan = create(AlertPlanSchema, { source: "alertmanager" });
const alert = { id: "a", startsMs: 1, group: "", labels: {}, annotations: {}, url: "" };

// Seconds after the resolution. A negative one is a copy of the resolution.
test.each([
  ["a late copy", [10], "resolved"],
  ["copies from peers", [10, 25, 40], "resolved"],
  ["well after", [300], "investigating"],
  ["sooner, and repeated", [10, 70], "investigating"],
  ["sooner, but resolved again between", [10, -20, 70], "resolved"],
])("the same startsAt after a resolution: %s", (_, times, state) => {
  const record = create(IncidentRecordSchema);
  const deliver = (seconds: number, resolved: boolean): string =>
    take(
      record,
      { plan, signals: [{ ...alert, resolved }] },
      { settings, nowMs: 1e6 + seconds * 1000, filed: record.id },
    );
  deliver(-1, false);
  deliver(0, true);
  for (const seconds of times) deliver(Math.abs(seconds), seconds < 0);
  expect(stateOf(record)).toBe(state);
  expect(deliver(Math.max(...times), false)).toBe("repeat");
});
