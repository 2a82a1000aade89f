import { create } from "@bufbuild/protobuf";
import type { CallState } from "@watchbill/journal";
import { addresses, parseArguments, QuestionSchema, type Timing } from "@watchbill/protocol";
import type { Scene } from "../context.ts";
import { budgetOf } from "../core/budget.ts";
import { setTimer } from "./set-timer.ts";

/** Begins the wait for a call to `ask_user` that the gate has cleared. */
export async function askUser(
  scene: Scene,
  { id, use, effect, approval }: CallState,
  timing: Pick<Timing, "startMs" | "endMs">,
): Promise<void> {
  const { context, run, terms, record } = scene;
  const { question, options } = parseArguments(use.arguments).values;
  const expiresMs = Math.min(
    Date.now() + context.settings.approvals.expireSeconds * 1000,
    budgetOf(run).deadlineMs,
  );
  await setTimer(scene, expiresMs, id);
  const value = create(QuestionSchema, {
    id,
    runId: run.started.id,
    agentId: terms.agent.id,
    text: String(question),
    options: Array.isArray(options) ? options.map(String) : [],
    expiresAt: new Date(expiresMs).toISOString(),
  });
  // For the gateway to pass on. Like the timer, it goes first, so that no run waits unheard.
  await context.store.push(addresses.question(id), QuestionSchema, value);
  if (run.halt) return;
  // A question has no place for the times.
  if (!approval) record({ case: "judged", value: { callId: id, effect, timing } });
  record({ case: "asked", value });
}
