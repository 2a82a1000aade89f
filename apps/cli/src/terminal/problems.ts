import type { Problem } from "@watchbill/registry";
import { note, plain } from "./output.ts";

/** Always one line, so that no file's name or text can pass for another problem. */
export function problemLine({ file, line, severity, message }: Problem): string {
  return plain(`${file}:${line}: ${severity}: ${message}`.replace(/\s*\n\s*/g, " "));
}

export function showProblem(problem: Problem): void {
  note(problemLine(problem));
}

export function isError({ severity }: Problem): boolean {
  return severity === "error";
}
