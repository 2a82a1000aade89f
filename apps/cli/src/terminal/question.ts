import { createInterface } from "node:readline/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Approval } from "@watchbill/protocol";
import { describeApproval } from "./report.ts";

interface Answer {
  decision: "approve" | "deny";
  reason?: string;
}

/** Decides an approval. Gives nothing if it cannot, or once `signal` says that there is no more need. */
export type Decider = (approval: Approval, signal: AbortSignal) => Promise<Answer | undefined>;

/** Long enough for keys that were pressed before the question appeared to be read and dropped. */
const TYPE_AHEAD_MS = 100;

const askAtTerminal: Decider = async (approval, signal) => {
  process.stderr.write(`\n${describeApproval(approval)}\n`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new AbortController();
  terminal.on("close", () => closed.abort());
  terminal.on("SIGINT", () => {
    terminal.close();
    // Listeners must hear of it before the question counts as unanswered.
    if (!process.emit("SIGINT")) process.kill(process.pid, "SIGINT");
  });
  const options = { signal: AbortSignal.any([signal, closed.signal]) };
  try {
    await sleep(TYPE_AHEAD_MS, undefined, options);
    terminal.write(null, { ctrl: true, name: "u" });
    for (;;) {
      const answer = (await terminal.question("Approve? [y/n] ", options)).trim();
      if (/^y(es)?$/i.test(answer)) return { decision: "approve" };
      if (/^no?$/i.test(answer))
        return {
          decision: "deny",
          reason: await terminal.question("Reason for the agent (optional): ", options),
        };
    }
  } catch (error) {
    if (options.signal.aborted) return undefined;
    throw error;
  } finally {
    terminal.close();
    process.stderr.write("\n");
  }
};

/** The person at the terminal, if there is one. */
export function personAtTerminal(): Decider | undefined {
  return process.stdin.isTTY && process.stderr.isTTY ? askAtTerminal : undefined;
}
