import { closeSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createRedactor } from "../secrets.ts";
import { fixture } from "../tools/fixture.ts";
import { createOutputs } from "./index.ts";
import { Masking } from "./masking.ts";
import { LIMITS } from "./shelf.ts";

const { redact } = createRedactor();
const tree = { workspaceId: "one.1" };
const idIn = (text: string) => /id (\w+)\.\]/.exec(text)?.[1] ?? "";
const log = (count: number) => Array.from({ length: count }, (_, at) => `línea ${at} is fine\n`).join("");

function shelved(limits = {}) {
  const { workspace: folder } = fixture({ "blocked.1": "" });
  const outputs = createOutputs({ folder, redact, limits: { ...LIMITS, ...limits } });
  const store = (text: string, owner = tree) => {
    const [capture, bytes] = [outputs.capture(owner), Buffer.from(text)];
    for (let at = 0; at < bytes.length; at += 9999) capture.add(bytes.subarray(at, at + 9999));
    return capture.text;
  };
  const stored = (shown: string) => {
    const { fd } = outputs.open(tree, idIn(shown));
    const text = readFileSync(fd, "utf8");
    closeSync(fd);
    return text;
  };
  return { folder, outputs, store, stored };
}

test("stores only a long output, whole, once, and for its own tree", () => {
  const { folder, outputs, store, stored } = shelved();
  expect(store("short")).toBe("short");
  const shown = store(log(90_000));
  expect(stored(shown)).toBe(log(90_000));
  expect(store(log(90_000))).toBe(shown);
  expect(readdirSync(`${folder}/one.1`)).toHaveLength(1);
  for (const id of [idIn(shown), `../one.1/${idIn(shown)}`])
    expect(() => outputs.open({ workspaceId: "two.1" }, id)).toThrow("has no output");
});

test("keeps the start and the end of an output past the limit", () => {
  const { store, stored } = shelved({ startBytes: 100_000, endBytes: 50_000 });
  const text = stored(store(log(200_000)));
  expect(text).toMatch(/^línea 0 .*left out here …\]\nlínea \d+ .*línea 199999 is fine\n$/s);
  expect(text.length).toBeLessThan(700_000);
});

test.each([{ treeBytes: 100_000 }, { treeFiles: 2 }])("makes room within %j", (limits) => {
  const { folder, store, stored } = shelved(limits);
  store(log(1999));
  writeFileSync(`${folder}/one.1/other.json`, "");
  for (const count of [2000, 2001, 2002]) store(log(count));
  expect(stored(store(log(2003)))).toBe(log(2003));
  expect(readdirSync(`${folder}/one.1`)).toHaveLength(3);
});

test("breaks a long line and loses none of it", () => {
  const { store, stored } = shelved();
  const line = `a${"😀".repeat(400_000)}`;
  const lines = stored(store(line)).split("\n");
  expect(lines.join("") === line).toBe(true);
  expect(Math.max(...lines.map(({ length }) => length))).toBe(4000);
});

test("still shows both ends when nothing can be stored", () => {
  expect(shelved().store(log(2000), { workspaceId: "blocked.1" })).toMatch(
    /1999 is fine\n\n.*could not be kept/,
  );
});

test("masks a key wherever a block ends", () => {
  const body = `${"Qk".repeat(32)}\n`.repeat(50);
  const key = `-----BEGIN PRIVATE KEY-----\n${body}-----END PRIVATE KEY-----\npassword="correct horse"\n`;
  const filler = log(40_000);
  const offsets = fc.tuple(fc.constantFrom(0, 16_384), fc.nat(key.length));
  const property = fc.property(offsets, ([held, into]) => {
    const text = `${filler.slice(0, 524_287 - held - into)}\n${key}${log(2000)}`;
    const masking = new Masking(redact);
    const masked = masking.push(text.slice(0, 524_288)) + masking.push(text.slice(524_288)) + masking.flush();
    expect(masked === redact(text)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});
