import { dirname } from "node:path";
import junit, { type Builder } from "junit-report-builder";
import { paint, plain } from "../terminal/output.ts";
import type { Result } from "./suite.ts";

const MARKS = { passed: ["green", "pass"], failed: ["red", "FAIL"], skipped: ["yellow", "skip"] } as const;

function failureLines({ file, failures }: Result): string[] {
  return failures.map(({ line, message }) => plain(`${file}:${line}: ${message}`));
}

/** What a real model spent is part of its result. */
export function describeResult(result: Result, { scripted }: { scripted: boolean }): string {
  const { name, status, reason, seconds, tokens, costUsd } = result;
  const [colour, mark] = MARKS[status];
  const spent = scripted
    ? ""
    : `, ${tokens} tokens, ${costUsd === null ? "cost unknown" : `$${costUsd.toFixed(4)}`}`;
  const heading = `${paint(colour, mark)}  ${plain(name)} (${reason ?? `${seconds.toFixed(1)} s${spent}`})`;
  return [heading, ...failureLines(result)].join("\n").replaceAll("\n", "\n      ");
}

export function tally(results: Result[]): Record<Result["status"], number> {
  const count = (status: Result["status"]): number => results.filter((one) => one.status === status).length;
  return { passed: count("passed"), failed: count("failed"), skipped: count("skipped") };
}

export function writeJunit(file: string, results: Result[]): void {
  // Its types describe a default export, where the CommonJS module is the builder itself.
  const report = (junit as unknown as Builder).newBuilder();
  for (const folder of new Set(results.map((result) => dirname(result.file)))) {
    const suite = report.testSuite().name(plain(folder));
    for (const result of results.filter((one) => dirname(one.file) === folder)) {
      const testCase = suite.testCase().className(plain(folder)).name(plain(result.name));
      testCase.file(plain(result.file)).time(result.seconds);
      const lines = failureLines(result);
      if (result.status === "failed") testCase.failure(lines[0]).stacktrace(lines.join("\n"));
      if (result.status === "skipped") testCase.skipped();
    }
  }
  report.writeTo(file);
}
