import { create } from "@bufbuild/protobuf";
import { entry, fold, freshState, userMessage } from "@watchbill/journal";
import { StartedSchema, StopReason } from "@watchbill/protocol";
import fc from "fast-check";
import { expect, test } from "vitest";
import { estimateTokens, refit } from "./window.ts";

const idsOf = (message, kind) =>
  message?.blocks.filter((block) => block.kind.case === kind).map((block) => block.kind.value.id) ?? [];

function reply(run, sizes) {
  const turn = run.turns + 1;
  const blocks = [
    { kind: { case: "reasoning", value: { signature: `${run.transcript.length}` } } },
    ...sizes.map((_, at) => ({ kind: { case: "toolUse", value: { id: `${turn}-${at}`, name: "read" } } })),
  ];
  fold(run, entry({ case: "replied", value: { turn, blocks, stop: StopReason.COMPLETE } }));
  for (const [at, size] of sizes.entries()) {
    const outcome = { text: `<${"é".repeat(size / 2)}>` };
    fold(run, entry({ case: "settled", value: { callId: `r~${turn}-${at}`, outcome } }));
  }
}

test("whatever results arrive, the conversation comes to fit, with pairs whole and the newest kept", () => {
  const turns = fc.array(fc.array(fc.nat(16_000), { minLength: 1, maxLength: 8 }), {
    maxLength: 30,
    size: "max",
  });
  let folds = 0;
  fc.assert(
    fc.property(
      turns,
      fc.integer({ min: 4, max: 30 }),
      fc.integer({ min: 4000, max: 60_000 }),
      (all, window, room) => {
        const run = freshState(create(StartedSchema, { id: "r", messages: [userMessage("Go.")] }));
        const terms = { agent: { window }, contextTokens: room + 1000, outputTokensMax: 1000 };
        for (const sizes of all) {
          reply(run, sizes);
          for (let tries = 0, change = refit(run, terms); change; change = refit(run, terms), folds++) {
            expect(++tries).toBeLessThan(5);
            fold(run, entry(change));
          }
          expect(estimateTokens(run)).toBeLessThanOrEqual(room);
          fold(run, entry({ case: "prompted", value: {} }));

          const { transcript } = run;
          expect(transcript.length).toBeLessThanOrEqual(window);
          expect(transcript[0]).toEqual(userMessage("Go."));
          for (const [at, message] of transcript.entries())
            expect(idsOf(message, "toolResult")).toEqual(idsOf(transcript[at - 1], "toolUse"));
          expect(transcript.at(-1).blocks.map(({ kind }) => /^<.*>$/s.test(kind.value.text))).toEqual(
            sizes.map(() => true),
          );
        }
      },
    ),
    { seed: 2027, numRuns: 60 },
  );
  expect(folds).toBeGreaterThan(200);
});
