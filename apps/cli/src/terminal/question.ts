import { createInterface } from "node:readline/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Approval, Question } from "@watchbill/sdk";
import { describeApproval, describeQuestion } from "./report.ts";

interface Answer {
  decision: "approve" | "deny";
  reason?: string;
}

/** Decides an approval. Gives nothing if it cannot, or once `signal` says that there is no more need. */
export type Decider = (approval: Approval, signal: AbortSignal) => Promise<Answer | undefined>;

/** Answers an agent's question, on the same terms. */
export type Answerer = (question: Question, signal: AbortSignal) => Promise<string | undefined>;

type Dialogue<T> = (prompt: (text: string) => Promise<string>) => Promise<T>;

/** Long enough for keys that were pressed before the question appeared to be read and dropped. */
const TYPE_AHEAD_MS = 100;

async function atTerminal<T>(
  heading: string,
  signal: AbortSignal,
  dialogue: Dialogue<T>,
): Promise<T | undefined> {
  process.stderr.write(`\n${heading}\n`);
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
    return await dialogue((text) => terminal.question(text, options));
  } catch (error) {
    if (options.signal.aborted) return undefined;
    throw error;
  } finally {
    terminal.close();
    process.stderr.write("\n");
  }
}

const decideAtTerminal: Decider = (approval, signal) =>
  atTerminal<Answer>(describeApproval(approval), signal, async (prompt) => {
    for (;;) {
      const answer = (await prompt("Approve? [y/n] ")).trim();
      if (/^y(es)?$/i.test(answer)) return { decision: "approve" };
      if (/^no?$/i.test(answer))
        return { decision: "deny", reason: await prompt("Reason for the agent (optional): ") };
    }
  });

const answerAtTerminal: Answerer = (question, signal) =>
  atTerminal(describeQuestion(question), signal, async (prompt) => {
    for (;;) {
      const answer = (await prompt("Your answer: ")).trim();
      if (answer) return answer;
    }
  });

function isAttended(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** The person at the terminal, if there is one. */
export function personAtTerminal(): Decider | undefined {
  return isAttended() ? decideAtTerminal : undefined;
}

export function answererAtTerminal(): Answerer | undefined {
  return isAttended() ? answerAtTerminal : undefined;
}
