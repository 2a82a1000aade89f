import { joinEnds, RESULT_BYTES_MAX } from "@watchbill/protocol";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Capture, PAGE_BYTES } from "./capture.ts";

test("keeps the same ends however the stream is chunked", () => {
  const property = fc.property(fc.array(fc.nat(12_000), { maxLength: 8 }), (sizes) => {
    const chunks = sizes.map((size, index) => Buffer.alloc(size, `${index}abcdef`));
    const capture = new Capture();
    for (const chunk of chunks) capture.add(chunk);
    const all = Buffer.concat(chunks);
    const ends = joinEnds(all.subarray(0, PAGE_BYTES / 2), all.subarray(-PAGE_BYTES / 2), all.length);
    expect(capture.text).toBe(all.length <= RESULT_BYTES_MAX ? all.toString() : ends);
  });
  fc.assert(property, { seed: 1 });
});

test("stays bounded when the bytes are not text", () => {
  const capture = new Capture();
  capture.add(Buffer.alloc(100_000, 0xff));
  expect(Buffer.byteLength(capture.text)).toBeLessThanOrEqual(RESULT_BYTES_MAX);
});
