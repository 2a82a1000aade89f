import { excerpt, messageOf } from "@watchbill/protocol";

const MESSAGE_BYTES_MAX = 1000;

export interface Problem {
  file: string;
  line: number;
  /** After an error, the file is not loaded. */
  severity: "error" | "warning";
  /** The cause and the remedy. */
  message: string;
}

/** Notes a problem in the file that is being read. */
export type Report = (severity: Problem["severity"], line: number, message: string) => void;

/** Stops one file from loading. */
export class Refusal extends Error {
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

/** Whatever goes wrong with one file becomes a problem, so that the rest still loads. */
export async function attempt<T>(
  file: string,
  problems: Problem[],
  read: (report: Report) => Promise<T>,
): Promise<T | undefined> {
  const report: Report = (severity, line, message) => {
    problems.push({ file, line, severity, message: excerpt(message, MESSAGE_BYTES_MAX) });
  };
  try {
    return await read(report);
  } catch (error) {
    if (error instanceof Refusal) report("error", error.line, error.message);
    else report("error", 1, `This cannot be read: ${messageOf(error)}. Correct or remove it.`);
    return undefined;
  }
}
