import { type CallState, sendWork, spanUnder } from "@watchbill/journal";
import { parseTraceparent } from "@watchbill/platform";
import type { Failure } from "@watchbill/protocol";
import type { Scene } from "../context.ts";
import { childStart } from "../core/child.ts";

/** A cancel carries the child's first entry too, so it works even if it overtakes the start. */
export async function startChild(
  { context, run, terms, places }: Scene,
  call: CallState,
  cancel?: Failure,
): Promise<void> {
  await sendWork(context.store, cancel ? "urgent" : "work", {
    runId: call.id,
    start: {
      ...childStart(run, call, terms.agent),
      ...spanUnder(places.of(call.id)),
      callerSpanId: parseTraceparent(places.caller)?.spanId ?? "",
    },
    input: cancel && { id: "cancel", kind: { case: "cancel", value: cancel } },
  });
}
