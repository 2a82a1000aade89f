import type { CallState, EntryInit } from "@watchbill/journal";
import { type Answer, Effect, type Failure, type Intent } from "@watchbill/protocol";
import type { Reservation } from "./budget.ts";

/** One model call, with what the loop has to tell the model first. */
export interface Request extends Reservation {
  note: string;
  /** The last turn's answer was turned down. */
  repair: boolean;
}

export interface Ending {
  error?: Failure;
  answer?: Omit<Answer, "$typeName">;
}

/** Every step may be done again after a crash. Whoever performs it recognises the call's id. */
export type Step =
  | { kind: "askModel"; request: Request }
  | { kind: "consult" }
  | { kind: "pause"; untilMs: number }
  | { kind: "setAlarm"; atMs: number }
  | { kind: "submit"; call: CallState; intent: Intent }
  | { kind: "startChild"; call: CallState; cancel?: Failure }
  | { kind: "record"; entry: EntryInit }
  | { kind: "collectPatch" }
  | ({ kind: "finish" } & Ending);

/** Ends a call that runs nothing, and so needs no runner. */
export function settle(
  { id, use }: CallState,
  outcome: { text: string; isError?: boolean; decidedBy?: string },
): Step {
  const value = { callId: id, tool: use.name, effect: Effect.READ, outcome };
  return { kind: "record", entry: { case: "settled", value } };
}
