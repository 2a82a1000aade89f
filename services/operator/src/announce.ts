import { create } from "@bufbuild/protobuf";
import {
  agentOf,
  listFinished,
  publishEvent,
  type RunState,
  resultMessage,
  sendWork,
} from "@watchbill/journal";
import { publishSurely } from "@watchbill/platform";
import { EventSchema, parentOf, publicSubjects, type Run, required, splitName } from "@watchbill/protocol";
import type { OperatorContext } from "./context.ts";

export function publishResult({ bus }: OperatorContext, result: Run): Promise<void> {
  return publishSurely(bus, publicSubjects.result(result.id), resultMessage(bus, result));
}

/** Tells whoever waits for a finished run. It is done before the lease is given up, and is safe to repeat. */
export async function announce(context: OperatorContext, run: RunState): Promise<void> {
  const { id } = run.started;
  const finished = required(run.finished, "final entry");
  const result = required(finished.run, "result");
  for (const text of run.steering) reportUndelivered(context, run, text);

  const parent = parentOf(id);
  if (parent) {
    const input = { id: `child:${id}`, kind: { case: "child" as const, value: finished } };
    await sendWork(context.store, result.status === "cancelled" ? "urgent" : "work", {
      runId: parent,
      input,
    });
  } else {
    await publishResult(context, result);
    // Last, so that the row proves that the result was published.
    await listFinished(context.store, result);
  }
}

export function reportUndelivered({ bus, log }: OperatorContext, { started }: RunState, text: string): void {
  const about = {
    runId: started.id,
    agentId: splitName(agentOf(started)).id,
    time: new Date().toISOString(),
  };
  log.warn({ runId: started.id }, "steering came too late for the model");
  publishEvent(bus, create(EventSchema, { ...about, type: "undelivered", text }));
}
