import { once } from "node:events";
import {
  create,
  type DescMessage,
  type DescMethod,
  fromBinary,
  type MessageInitShape,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import { type ServerDuplexStream, status } from "@grpc/grpc-js";
import { Fault, messageOf } from "@watchbill/protocol";
import type { Identity } from "../api/contract.ts";
import { bearerToken } from "../bearer.ts";
import type { GatewayContext } from "../context.ts";
import { statusOf } from "./status.ts";

export interface Call {
  header(name: string): string | undefined;
  identify(): Promise<Identity>;
  /** The one request of a method that takes one. */
  request(): Promise<Uint8Array>;
  requests: AsyncIterable<Uint8Array>;
  /** Aborts when the caller has gone, or its deadline has passed. */
  signal: AbortSignal;
}

export interface Method {
  rpc: DescMethod;
  /** The service's name on the wire, if it is not the descriptor's. */
  service?: string;
  answer(call: Call): AsyncIterable<MessageInitShape<DescMessage>>;
}

export function decode<Desc extends DescMessage>(schema: Desc, bytes: Uint8Array): MessageShape<Desc> {
  try {
    return fromBinary(schema, bytes);
  } catch (error) {
    throw new Fault("INVALID_REQUEST", `The message is not a ${schema.typeName} (${messageOf(error)}).`);
  }
}

/**
 * On the wire every kind of method is a stream each way. Serving them all so lets a caller be refused
 * before its message is read, and writes answers only as fast as the caller takes them.
 */
export async function serveCall(
  { authenticate, settings, log }: GatewayContext,
  { rpc, answer }: Method,
  stream: ServerDuplexStream<Uint8Array, Uint8Array>,
): Promise<void> {
  const gone = new AbortController();
  const { signal } = gone;
  stream.once("cancelled", () => gone.abort());
  const requests = stream.iterator({ destroyOnReturn: false });
  const header = (name: string): string | undefined => stream.metadata.get(name)[0]?.toString();

  async function request(): Promise<Uint8Array> {
    const { requestSeconds } = settings.gateway;
    const late = setTimeout(() => {
      const details = `The request did not arrive within ${requestSeconds} s.`;
      stream.emit("error", { code: status.DEADLINE_EXCEEDED, details });
    }, requestSeconds * 1000);
    const { done, value } = await requests.next().finally(() => clearTimeout(late));
    if (done) throw new Fault("INVALID_REQUEST", `Send one ${rpc.input.typeName}.`);
    return value;
  }

  try {
    const identify = (): Promise<Identity> => authenticate(bearerToken(header("authorization")));
    for await (const response of answer({ header, identify, request, requests, signal })) {
      if (!stream.write(toBinary(rpc.output, create(rpc.output, response))))
        await once(stream, "drain", { signal });
    }
    stream.end();
  } catch (error) {
    if (signal.aborted || stream.writableEnded) return;
    const fault = Fault.of(error);
    if (fault.code === "INTERNAL") log.error({ err: error }, "a request failed");
    stream.emit("error", statusOf(fault));
  }
}
