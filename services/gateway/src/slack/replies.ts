import { create } from "@bufbuild/protobuf";
import { agentOf, readStarted, requestOf } from "@watchbill/journal";
import {
  AnswerQuestionRequestSchema,
  addresses,
  BatchSchema,
  CreateRunRequestSchema,
  type Entry,
  Fault,
  GetRunRequestSchema,
  isFault,
  isFinal,
  RunSchema,
  required,
  type SlackRecord,
  type Started,
  SteerRunRequestSchema,
  splitName,
} from "@watchbill/protocol";
import { type Caller, rolesIn } from "../api/contract.ts";
import type { Visit } from "./context.ts";
import type { Reply } from "./payloads.ts";
import { once, type Root, rootToken, tokenOf } from "./records.ts";
import type { Speech } from "./speech.ts";
import { advance, latestIn } from "./threads.ts";

interface Said {
  reply: Reply;
  speech: Speech;
  root: Root;
  caller: Caller;
}

/** Stores which run is about to be given the reply. */
type Intend = (runId: string) => Promise<void>;

/** The run may move on between our look at it and our call. */
const TRIES_MAX = 4;

/** Steering has no other record of who gave it. */
function steeringOf({ caller, speech }: Said): string {
  return `${caller.name}: ${speech.text}`;
}

function holds({ kind }: Entry, said: Said): boolean {
  if (kind.case === "started") return requestOf(kind.value) === said.speech.text;
  const input = kind.case === "received" ? kind.value.kind : undefined;
  if (input?.case === "response") return input.value.text === said.speech.text;
  return input?.case === "steer" && input.value === steeringOf(said);
}

/** Whether an attempt that was cut short had got the reply into a journal. */
async function wasHeard({ store }: Visit, { givenTo, firstMs }: SlackRecord, said: Said): Promise<boolean> {
  if (!givenTo) return false;
  for await (const { value } of store.oldestFirst(addresses.record("run", givenTo), BatchSchema))
    if (value.atMs >= firstMs && value.entries.some((entry) => holds(entry, said))) return true;
  return false;
}

async function followUp(visit: Visit, said: Said, earlier: Started, intend: Intend): Promise<void> {
  const { reply, speech, caller } = said;
  // Two replies at once name the same run, so one starts it and the other steers it.
  const id = `slack-${tokenOf(visit.channel, rootToken(earlier))}`;
  const { allowance, costRequired } = earlier.budget ?? {};
  const request = create(CreateRunRequestSchema, {
    dispatch: {
      id,
      agentId: agentOf(earlier),
      followUp: earlier.id,
      messages: [{ role: "user", blocks: [{ kind: { case: "text", value: speech.text } }] }],
      // An alert's route may have given less than the agent's own.
      budget: {
        maxTurns: allowance?.turns,
        maxTokens: allowance?.tokens,
        maxCostUsd: costRequired ? allowance?.costUsd : undefined,
      },
    },
  });
  await intend(id);
  try {
    await visit.api.createRun(request, caller);
  } finally {
    const started = await readStarted(visit, id);
    if (started) await advance(visit, reply.threadTs, started);
  }
}

async function give(visit: Visit, said: Said, intend: Intend): Promise<string | undefined> {
  const { api, slack } = visit;
  const { reply, speech } = said;
  const caller = { ...said.caller, messageKey: `slack:${reply.ts}` };
  const { id, atMs } = (await latestIn(visit, reply.threadTs)) ?? said.root;
  const started = await readStarted(visit, id);
  if (started?.atMs !== atMs) throw new Fault("NOT_FOUND", "This thread's run is no longer kept.");
  const roles = rolesIn(caller, splitName(agentOf(started)).space);
  // The API would refuse them, and they are only chatting.
  if (speech.to !== "app" && !roles.includes("dispatcher") && !roles.includes("admin")) return undefined;
  const found = await api.getRun(create(GetRunRequestSchema, { id }), caller);
  const run = create(RunSchema, required(found.run, "run"));
  const [question] = run.questions;
  if (question) {
    await intend(question.runId);
    await api.answerQuestion(
      create(AnswerQuestionRequestSchema, { id: question.id, text: speech.text }),
      caller,
    );
    return `${question.agentId} has your answer.`;
  }
  if (!isFinal(run.status)) {
    await intend(id);
    await api.steerRun(create(SteerRunRequestSchema, { id, text: steeringOf(said) }), caller);
    return `${run.agentId} will read that at its next turn.`;
  }
  const idleMinutes = (Date.now() - Date.parse(run.finishedAt ?? "")) / 60_000;
  if (speech.to !== "app" && !(idleMinutes < slack.followUpMinutes))
    return "The run is over, so the agent did not get that. Mention this app to continue it.";
  await followUp(visit, said, started, intend);
  return undefined;
}

/** Answers, steers or continues the thread's run, once for each message. Gives what to tell its author. */
export async function passOn(visit: Visit, said: Said): Promise<string | undefined> {
  let answer: string | undefined;
  await once(visit, { key: `reply.${said.reply.ts}`, root: said.root }, async ({ record, note }) => {
    if (await wasHeard(visit, record, said)) return {};
    for (let tries = 1; ; tries++) {
      try {
        answer = await give(visit, said, (givenTo) => note({ givenTo }));
        return {};
      } catch (error) {
        if (!isFault(error, "CONFLICT") || tries === TRIES_MAX) throw error;
      }
    }
  });
  return answer;
}
