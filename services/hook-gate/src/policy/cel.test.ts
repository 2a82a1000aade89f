import { ruleInput } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { checkRule } from "./cel.ts";

const check = (when, examples) => checkRule(ruleInput.parse({ id: "r", verdict: "deny", when, examples }));

test("examples can set every variable, and a shell's commands are read from the arguments", () => {
  const when =
    'commands.exists(c, c[0] == "helm") && args.n > 2 && now.getHours("Europe/Berlin") < 6 && "ops/a" in lineage';
  const night = {
    args: { command: "sudo helm list", n: 3 },
    now: "2027-01-02T04:30:00Z",
    lineage: ["ops/a"],
  };
  expect(
    check(when, { match: [night], noMatch: [{ ...night, now: "2027-01-02T05:30:00Z" }] }),
  ).toBeUndefined();
});

test.each([
  ["tool ==", undefined, /not valid CEL/],
  ['false && tol == "bash"', undefined, /uses tol/],
  ['tool == "bash"', { match: [{ tool: "read" }] }, /match\[0\]: the rule does not match/],
  ['tool == "bash"', { noMatch: [{}, { tool: "bash" }] }, /noMatch\[1\]: the rule matches/],
  ['args.ns == "prod"', { noMatch: [{}] }, /fails on it/],
  ['false && tool.startswith("b")', undefined, /calls startswith/],
  ['effect == "irreversable"', undefined, /never is/],
  ['now.getHours("Europe/Berln") < 6', undefined, /cannot be evaluated/],
  ["tool", { match: [{}] }, /neither true nor false/],
])("%s with %j is refused", (when, examples, problem) => {
  expect(check(when, examples)).toMatch(problem);
});

test.each([
  'args.ns == "prod"',
  'has(args.a) && size(args.a) > int("1")',
  'lineage[0].lowerAscii().matches("^a")',
])("%s is sound", (when) => {
  expect(check(when)).toBeUndefined();
});
