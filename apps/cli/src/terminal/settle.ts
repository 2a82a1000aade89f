import { isFault } from "@watchbill/protocol";
import type { Approval, Client, Question } from "@watchbill/sdk";
import { note } from "./output.ts";
import type { Answerer, Decider } from "./question.ts";

const STILL_PENDING_MS = 1000;

interface Matter<Reply> {
  id: string;
  runId: string;
  ask(signal: AbortSignal): Promise<Reply | undefined>;
  /** False if the reply is not enough. */
  send(reply: Reply): Promise<boolean>;
}

/** Puts a matter to a person, unless somebody else settles it first. False: there is nobody to ask. */
async function settle<Reply>(client: Client, matter: Matter<Reply>): Promise<boolean> {
  const isPending = async (): Promise<boolean> => {
    const { approvals, questions } = await client.run(matter.runId);
    return [...approvals, ...questions].some(({ id }) => id === matter.id);
  };
  if (!(await isPending())) return true;

  const needless = new AbortController();
  const check = async (): Promise<unknown> => (await isPending().catch(() => false)) || needless.abort();
  const watch = setInterval(check, STILL_PENDING_MS);
  const reply = await matter.ask(needless.signal).finally(() => clearInterval(watch));
  if (!reply) return needless.signal.aborted && settle(client, matter);
  try {
    return await matter.send(reply);
  } catch (error) {
    if (!isFault(error, "CONFLICT", "FORBIDDEN", "INVALID_REQUEST")) throw error;
    note(error.message);
    return error.code === "CONFLICT";
  }
}

export function settleApproval(client: Client, approval: Approval, decider: Decider): Promise<boolean> {
  return settle(client, {
    ...approval,
    ask: (signal) => decider(approval, signal),
    async send({ decision, reason }) {
      const { status } = await client.decide(approval.id, decision, reason);
      if (status === "pending") note("Your approval is recorded, and another is needed.");
      return status !== "pending";
    },
  });
}

export function settleQuestion(client: Client, question: Question, answerer: Answerer): Promise<boolean> {
  return settle(client, {
    ...question,
    ask: (signal) => answerer(question, signal),
    send: (text) => client.answer(question.id, text).then(() => true),
  });
}
