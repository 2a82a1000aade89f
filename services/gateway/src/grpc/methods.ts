import { create, type DescMessage, type DescMethod, type MessageInitShape, toJson } from "@bufbuild/protobuf";
import {
  CreateRunRequestSchema,
  DispatchSchema,
  dispatchAsJson,
  GatewayService,
  parseDispatch,
} from "@watchbill/protocol";
import type { Api, Caller } from "../api/contract.ts";
import type { GatewayContext } from "../context.ts";
import { dispatchJson } from "../json-dispatch.ts";
import { fieldReader } from "../request-fields.ts";
import { type Call, decode, type Method } from "./call.ts";

type Response = MessageInitShape<DescMessage>;

async function callerOf({ identify, signal }: Call): Promise<Caller> {
  return { ...(await identify()), signal };
}

/** The dispatch is put into its JSON form, so that it meets the same checks and has the same digest. */
function createRun(context: GatewayContext): Method["answer"] {
  return async function* (call) {
    const caller = await callerOf(call);
    const bytes = await call.request();
    let given: Parameters<typeof dispatchJson>[1];
    try {
      const { dispatch = create(DispatchSchema), wait } = decode(CreateRunRequestSchema, bytes);
      const json = dispatchAsJson(dispatch);
      const body = Buffer.from(JSON.stringify(json));
      given = { body, wait, read: () => parseDispatch(body, json) };
    } catch (error) {
      const read = (): never => {
        throw error;
      };
      given = { body: bytes, wait: false, read };
    }
    yield { run: await dispatchJson(context, { ...given, traceparent: call.header("traceparent") }, caller) };
  };
}

function handled({ api }: GatewayContext, rpc: DescMethod): Method["answer"] {
  const handle = api[rpc.localName as keyof Api] as (request: unknown, caller: Caller) => Promise<unknown>;
  const check = fieldReader(rpc.input.fields, "body");
  return async function* (call) {
    const caller = await callerOf(call);
    const request = decode(rpc.input, await call.request());
    check(toJson(rpc.input, request));
    const response = await handle(request, caller);
    if (rpc.methodKind === "unary") yield response as Response;
    else yield* response as AsyncIterable<Response>;
  };
}

export function apiMethods(context: GatewayContext): Method[] {
  return GatewayService.methods.map((rpc) => ({
    rpc,
    answer: rpc === GatewayService.method.createRun ? createRun(context) : handled(context, rpc),
  }));
}
