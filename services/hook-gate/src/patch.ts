import { create } from "@bufbuild/protobuf";
import type { ServiceContext } from "@watchbill/platform";
import {
  Effect,
  Fault,
  PATCH_TOOL,
  Purpose,
  type ReadPatchRequest,
  type ReadPatchResponse,
  ReadPatchResponseSchema,
  required,
} from "@watchbill/protocol";
import { runPermit } from "./execution.ts";
import { authorityOver } from "./policy/authority.ts";

/** It only reads, and no model asks for it or sees it, so no rule has a say. */
export async function readPatch(
  context: ServiceContext,
  request: ReadPatchRequest,
): Promise<ReadPatchResponse> {
  const call = required(request.call, "call");
  const judged = {
    call,
    authority: await authorityOver(context, call),
    effect: Effect.READ,
    traceparent: request.traceparent,
  };
  const permit = {
    callId: `${call.id}#patch`,
    tool: PATCH_TOOL,
    effect: Effect.READ,
    purpose: Purpose.START,
  };
  const { text, isError } = await runPermit(context, judged, permit);
  if (isError) throw new Fault("INTERNAL", text);
  return create(ReadPatchResponseSchema, { patch: text });
}
