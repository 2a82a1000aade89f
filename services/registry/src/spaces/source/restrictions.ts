import { distance } from "fastest-levenshtein";

/** Keys of other runtimes, and misplaced ones, that restrict and that no file here can set at its top. */
const FOREIGN =
  /^(den(y|ied)|block|disallow|forbid|exclude|allow|permission|restrict|sandbox|readonly|isolation|rules$|polic(y|ies)$|guardrail|limits$|ratelimit|(require|needs)?(approval|confirm)|max(tokens|cost|budget|seconds|depth|runs|children|steps))|tools$/;

const OWN = ["tools", "hooks", "mode", "budget", "maxiterations", "maxturns", "caninvokeagents", "effect"];

/** `allowed-tools`, `allowed_tools` and `allowedTools` are one name. */
export function fold(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, "");
}

export function soundsRestricting(key: string): boolean {
  return FOREIGN.test(fold(key));
}

export function isNearMiss(key: string, intended: string): boolean {
  const [a, b] = [fold(key), fold(intended)];
  const letters = (word: string): string => [...word].sort().join("");
  return distance(a, b) <= (b.length > 6 ? 2 : 1) || letters(a) === letters(b);
}

/** The restricting key that a line of text seems to set. */
export function restrictionOn(line: string): string | undefined {
  const key = /^[\s"'-]*(\w[\w-]*)["']?\s*[:=]/.exec(line)?.[1];
  if (key === undefined || fold(key) === "model") return undefined;
  return soundsRestricting(key) || OWN.some((own) => isNearMiss(key, own)) ? key : undefined;
}
