import { setTimeout as sleep } from "node:timers/promises";
import { inboxPrefix, SERVICES, type ServiceName } from "@watchbill/protocol";
import type { Bus } from "./bus.ts";

/** The answers have fixed subjects, so that no service needs the right to write to the admin's other replies. */
export const ROLL_CALL = {
  question: "wb.roll-call",
  answer: (name: ServiceName): string => `${inboxPrefix("admin")}.present.${name}`,
};

const WAIT_MS = 3000;
const STEP_MS = 250;

export function answerRollCall({ nats }: Bus, name: ServiceName): void {
  nats.subscribe(ROLL_CALL.question, {
    callback(error, message) {
      if (!error) nats.publish(ROLL_CALL.answer(name), message.data);
    },
  });
}

/** How many replicas of each service answer. */
export async function callRoll({ nats }: Bus): Promise<Map<ServiceName, number>> {
  const present = new Map(SERVICES.map((name) => [name, 0]));
  const mark = String(nats.info?.client_id);
  const listening = SERVICES.map((name) =>
    nats.subscribe(ROLL_CALL.answer(name), {
      callback(error, message) {
        if (!error && message.string() === mark) present.set(name, (present.get(name) ?? 0) + 1);
      },
    }),
  );
  nats.publish(ROLL_CALL.question, mark);
  for (let ms = 0; ms < WAIT_MS && [...present.values()].includes(0); ms += STEP_MS) await sleep(STEP_MS);
  for (const one of listening) one.unsubscribe();
  return present;
}
