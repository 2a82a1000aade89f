import { create } from "@bufbuild/protobuf";
import type { ServiceContext } from "@watchbill/platform";
import { addresses, excerpt, type Fault, type Rejection, RejectionSchema } from "@watchbill/protocol";

/** Keeps a refused dispatch where `watchbill runs rejected` finds it. The oldest make room for the newest. */
export async function keepRejection(
  { store, log }: Pick<ServiceContext, "store" | "log">,
  { id, body, fault }: { id: string; body: Uint8Array; fault: Fault },
): Promise<Rejection> {
  const rejection = create(RejectionSchema, {
    id,
    time: new Date().toISOString(),
    error: fault.failure,
    body: excerpt(new TextDecoder().decode(body)),
    sizeBytes: body.length,
  });
  log.info({ runId: id, code: fault.code }, `refused a dispatch: ${fault.message}`);
  await store.push(addresses.rejections, RejectionSchema, rejection);
  return rejection;
}
