import { getSystemErrorMap } from "node:util";
import { Fault } from "@watchbill/protocol";

const PROBLEMS: Record<string, string> = {
  ENOENT: "does not exist. Use listdir or glob to see what does.",
  ENOTDIR: "goes through a file as if it were a folder. Use listdir to check the path.",
  EACCES: "is closed to the user that Watchbill runs as. Someone must change its permissions.",
};

export function refusal(path: string, problem: string): Fault {
  return new Fault("INVALID_REQUEST", `${JSON.stringify(path)} ${problem}`);
}

/** Rewords an error of the system, whose own message would name the host's paths. */
export function reworded(error: unknown, path: string): unknown {
  const known = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0);
  return known ? refusal(path, PROBLEMS[known[0]] ?? `cannot be used: ${known[1]}.`) : error;
}
