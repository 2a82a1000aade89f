import { expect, test } from "vitest";
import { Masking } from "./masking.ts";

test("masks a stream as it would the whole text, wherever in a line a block ends", () => {
  const redact = (text) => text.replaceAll("plain-looking-words", "[REDACTED]");
  const line = "line with plain-looking-words\n";
  const text = line.repeat(20_000);
  for (let cut = 540_000; cut < 540_000 + line.length; cut++) {
    const masking = new Masking(redact);
    const masked = masking.push(text.slice(0, cut)) + masking.push(text.slice(cut)) + masking.flush();
    expect([cut, masked === redact(text)]).toEqual([cut, true]);
  }
});
