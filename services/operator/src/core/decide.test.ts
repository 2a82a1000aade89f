import { create } from "@bufbuild/protobuf";
import { entry, fold, freshState } from "@watchbill/journal";
import { AgentDefinitionSchema, Effect, Intent, StartedSchema, StopReason } from "@watchbill/protocol";
import fc from "fast-check";
import { expect, test } from "vitest";
import { costOf } from "./budget.ts";
import { childStart, delegate } from "./child.ts";
import { conclude } from "./conclude.ts";
import { decide } from "./decide.ts";

const price = { inputUsd: 2, outputUsd: 10, cacheReadUsd: 0.2, cacheWriteUsd: 2.5 };
const agent = create(AgentDefinitionSchema, {
  space: "ops",
  id: "child",
  maxIterations: 6,
  tools: [{ name: "invoke_agent", kind: { case: "delegation", value: {} } }],
});
const terms = { agent, tariff: () => price, outputTokensMax: 4000, contextTokens: 200_000 };
const roomy = { turns: 100, tokens: 1e6, costUsd: 10, runs: 10 };

function begin(allowance = roomy) {
  const budget = { allowance, deadlineMs: 1000, depth: 3, children: 4 };
  return freshState(create(StartedSchema, { id: "r", lineage: ["ops/lead"], maxIterations: 6, budget }));
}

const play = (run, ...entries) => {
  for (const one of entries) fold(run, entry(one));
  return run;
};
const replied = (names, more) => ({
  case: "replied",
  value: {
    turn: 1,
    stop: StopReason.COMPLETE,
    blocks: [
      { kind: { case: "text", value: "So." } },
      ...names.map((name) => ({
        kind: { case: "toolUse", value: { name, arguments: '{"task":"Go."}' } },
      })),
    ],
    effects: names.map((name) =>
      name === "read" || name === "invoke_agent" ? Effect.READ : Effect.UNSPECIFIED,
    ),
    ...more,
  },
});
const judged = (at, approval) => ({
  case: "judged",
  value: { callId: `r~1-${at}`, effect: Effect.WORKSPACE, approval },
});
const settled = (at) => ({ case: "settled", value: { callId: `r~1-${at}`, outcome: {} } });
const received = (kind) => ({ case: "received", value: { kind } });
const decided = (at) => received({ case: "decided", value: { callId: `r~1-${at}`, decision: {} } });
const delegated = { case: "delegated", value: { callId: "r~1-0" } };
const cancel = received({ case: "cancel", value: { code: "CANCELLED" } });
const parked = { case: "parked", value: {} };

function spell(step) {
  const at = step.call?.id.at(-1);
  if (step.kind === "submit") return `${Intent[step.intent].toLowerCase()} ${at}`;
  if (step.kind === "startChild") return `${step.cancel ? "cancel" : "start"} ${at}`;
  return [step.kind, step.error?.code].filter(Boolean).join(" ");
}

test.each([
  ["a new run asks the model", [], "askModel"],
  ["a reply with no call is the answer", [replied([])], "finish"],
  [
    "steering gets a turn even after the answer",
    [replied([]), received({ case: "steer", value: "Also" })],
    "askModel",
  ],
  ["reads run together", [replied(["read", "read"])], "run 0, run 1"],
  ["a lone call needs no separate judging", [replied(["write"])], "run 0"],
  ["a read does not pass a call of unknown class", [replied(["read", "write", "read"])], "run 0, judge 1"],
  ["an effect waits for the reads before it", [replied(["read", "write"]), judged(1)], "run 0"],
  ["effects run one at a time", [replied(["write", "write"]), judged(0), judged(1)], "run 0"],
  ["a later effect waits behind an approval", [replied(["write", "write"]), judged(0, {}), judged(1)], ""],
  [
    "a decision may come before its request is journaled",
    [replied(["write"]), decided(0), judged(0, {})],
    "run 0",
  ],
  ["a settled turn leads to the next", [replied(["read"]), settled(0)], "askModel"],
  ["a cut-off reply runs nothing", [replied(["write"], { stop: StopReason.CUT_OFF })], "finish MODEL_ERROR"],
  ["a child is started until the run has parked", [replied(["invoke_agent"]), delegated], "start 0"],
  ["and not after", [replied(["invoke_agent"]), delegated, parked], ""],
  [
    "a cancel reaches children and calls",
    [replied(["invoke_agent", "write"]), delegated, parked, cancel],
    "cancel 0, withdraw 1",
  ],
  ["a cancelled run waits for its children", [replied(["invoke_agent"]), delegated, cancel, parked], ""],
  ["and then ends", [replied(["write"]), cancel, settled(0)], "finish CANCELLED"],
])("%s", (_why, entries, steps) => {
  expect(
    decide(play(begin(), ...entries), terms, 0)
      .map(spell)
      .join(", "),
  ).toBe(steps);
});

test("a model of unknown price runs under the default dollar limit, but not under one that was asked for", () => {
  const run = begin();
  expect(decide(run, { ...terms, tariff: () => undefined }, 0).map(spell)).toEqual(["askModel"]);
  run.started.budget.costRequired = true;
  expect(decide(run, { ...terms, tariff: () => undefined }, 0).map(spell)).toEqual([
    "finish BUDGET_EXCEEDED",
  ]);
});

/** Runs a tree against a model that spends all it may, and counts what a provider would bill. */
function simulate(run, moves, billed) {
  for (;;) {
    const [step] = decide(run, terms, 0);
    if (step.kind === "finish") return entry(conclude(run, step, 0)).kind.value;
    if (step.kind === "record") play(run, step.entry);
    if (step.kind === "submit") play(run, delegate(run, step.call, { caller: agent, child: agent }, 0));
    if (step.kind === "startChild") {
      billed.runs++;
      play(
        run,
        received({
          case: "child",
          value: simulate(freshState(childStart(run, step.call, agent)), moves, billed),
        }),
      );
    }
    if (step.kind !== "askModel") continue;

    const { reserved, outputTokensMax: outputTokens } = step.request;
    const inputTokens = reserved.tokens - outputTokens;
    const usage = { inputTokens, outputTokens, cacheReadTokens: 0, cacheWriteTokens: inputTokens };
    usage.costUsd = costOf(usage, price);
    billed.tokens += reserved.tokens;
    billed.costUsd += usage.costUsd;
    const move = moves.shift() ?? 0;
    if (move !== "crash") play(run, { case: "prompted", value: { reserved } });
    if (typeof move === "string") play(run, { case: "resumed", value: {} });
    else {
      billed.turns++;
      play(run, replied(Array(move).fill("invoke_agent"), { turn: run.turns + 1, usage }));
    }
  }
}

test("no tree is billed more than its budget, whatever it spawns and whenever it crashes", () => {
  const allowances = fc.record({
    turns: fc.integer({ min: 1, max: 60 }),
    tokens: fc.integer({ min: 1, max: 400_000 }),
    costUsd: fc.nat(200).map((cents) => cents / 100),
    runs: fc.integer({ min: 0, max: 12 }),
  });
  const moves = fc.array(
    fc.oneof(fc.integer({ min: 0, max: 5 }), fc.constantFrom("crash", "crash after reserving")),
    { maxLength: 40, size: "max" },
  );
  let children = 0;
  fc.assert(
    fc.property(allowances, moves, (allowance, planned) => {
      const billed = { turns: 0, tokens: 0, costUsd: 0, runs: 0 };
      simulate(begin(allowance), [...planned], billed);
      children += billed.runs;
      for (const name of Object.keys(billed))
        expect(billed[name], name).toBeLessThanOrEqual(allowance[name] + 1e-9);
    }),
    { seed: 2027, numRuns: 500 },
  );
  expect(children).toBeGreaterThan(200);
});
