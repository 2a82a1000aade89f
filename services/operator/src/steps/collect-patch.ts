import { create } from "@bufbuild/protobuf";
import { OUTAGE_MS, persist } from "@watchbill/platform";
import { GateService, isFault, messageOf, ReadPatchRequestSchema } from "@watchbill/protocol";
import type { Scene } from "../context.ts";

/** The result is worth more than its patch, so it does not wait long for one. */
export async function collectPatch({ context, run, places, log, signal, record }: Scene): Promise<void> {
  const { id, catalog, lineage, workspaceId } = run.started;
  const request = create(ReadPatchRequestSchema, {
    call: { id, catalog, lineage, workspaceId },
    traceparent: places.run,
  });
  const patience = { passing: (error: unknown) => isFault(error, "UNAVAILABLE"), forMs: OUTAGE_MS, signal };
  try {
    const { patch } = await persist(
      () => context.client.call(GateService.method.readPatch, request),
      patience,
    );
    record({ case: "patched", value: patch });
  } catch (error) {
    log.warn(`the result has no patch: ${messageOf(error)}`);
    record({ case: "patched", value: "" });
  }
}
