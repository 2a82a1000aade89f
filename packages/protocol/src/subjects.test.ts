import { expect, test } from "vitest";
import { addresses, SHARDS } from "./subjects.ts";

test("where a tree is stored never changes, and all of it is in one stream", () => {
  expect(addresses.record("run", "INC-4211").subject).toBe("wb.tree.0.INC-4211.run.INC-4211");
  expect(addresses.record("receipt", "INC-4211~2-0~1-0").subject).toBe(
    "wb.tree.0.INC-4211.receipt.INC-4211~2-0~1-0",
  );
});

test("ids that count up are spread evenly", () => {
  const counts = new Map();
  for (let at = 0; at < 8000; at++) {
    const { stream } = addresses.record("run", `INC-${at}`);
    counts.set(stream, (counts.get(stream) ?? 0) + 1);
  }
  expect(counts.size).toBe(SHARDS);
  expect(Math.max(...counts.values())).toBeLessThan(1200);
});
