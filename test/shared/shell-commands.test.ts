import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readShell } from "../../services/hook-gate/src/shell/index.ts";

const BLOCKED = ["rm -rf", "git push", "kubectl delete", "reboot"];

const cases: { command: string; verdicts: string[] }[] = readFileSync(
  new URL("../../../shared/cases/shell-commands.jsonl", import.meta.url),
  "utf8",
)
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

function verdictInApproveMode(command: string): string {
  const { syntaxError, readsOnly, matches } = readShell(command);
  if (syntaxError || BLOCKED.some((pattern) => matches(pattern) === "yes")) return "deny";
  return readsOnly ? "allow" : "ask";
}

test.each(cases)("$command", ({ command, verdicts }) => {
  expect(verdicts).toContain(verdictInApproveMode(command));
});
