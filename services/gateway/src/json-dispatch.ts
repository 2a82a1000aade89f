import { create } from "@bufbuild/protobuf";
import { keepRejection } from "@watchbill/journal";
import type { ServiceContext } from "@watchbill/platform";
import {
  CreateRunRequestSchema,
  CreateRunResponseSchema,
  isFault,
  parseDispatch,
  type Run,
  required,
  salvageDispatch,
} from "@watchbill/protocol";
import type { Api, Caller } from "./api/contract.ts";

export interface JsonDispatch {
  body: Uint8Array;
  traceparent?: string;
  wait: boolean;
}

/** HTTP and NATS take the same JSON, and both keep what they refuse. */
export async function dispatchJson(
  { context, api }: { context: ServiceContext; api: Api },
  { body, traceparent, wait }: JsonDispatch,
  caller: Caller,
): Promise<Run> {
  try {
    const dispatch = parseDispatch(body);
    dispatch.traceparent = traceparent || dispatch.traceparent;
    const response = await api.createRun(create(CreateRunRequestSchema, { dispatch, wait }), caller);
    return required(create(CreateRunResponseSchema, response).run, "run");
  } catch (fault) {
    if (isFault(fault, "INVALID_REQUEST", "AGENT_NOT_FOUND", "CONFLICT")) {
      await keepRejection(context, { id: salvageDispatch(body).id ?? "", body, fault });
    }
    throw fault;
  }
}
