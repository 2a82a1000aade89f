import { create } from "@bufbuild/protobuf";
import { keepRejection } from "@watchbill/journal";
import {
  CreateRunRequestSchema,
  CreateRunResponseSchema,
  type Dispatch,
  isFault,
  parseDispatch,
  type Run,
  required,
  salvageDispatch,
} from "@watchbill/protocol";
import type { Caller } from "./api/contract.ts";
import type { GatewayContext } from "./context.ts";

interface JsonDispatch {
  body: Uint8Array;
  /** For a dispatch that did not arrive as that body, which is then only kept if it is refused. */
  read?(): Dispatch;
  traceparent?: string;
  wait: boolean;
}

/** Every transport's dispatches come through here, and what is refused is kept. */
export async function dispatchJson(
  context: GatewayContext,
  { body, read = () => parseDispatch(body), traceparent, wait }: JsonDispatch,
  caller: Caller,
): Promise<Run> {
  let dispatch: Dispatch | undefined;
  try {
    dispatch = read();
    dispatch.traceparent = traceparent || dispatch.traceparent;
    const response = await context.api.createRun(create(CreateRunRequestSchema, { dispatch, wait }), caller);
    return required(create(CreateRunResponseSchema, response).run, "run");
  } catch (fault) {
    // Only who may dispatch can fill the list of rejections, and no faster than they may.
    if (!dispatch) await context.vet("createRun", caller);
    if (isFault(fault, "INVALID_REQUEST", "AGENT_NOT_FOUND", "CONFLICT")) {
      await keepRejection(context, { id: salvageDispatch(body).id ?? "", body, fault });
    }
    throw fault;
  }
}
