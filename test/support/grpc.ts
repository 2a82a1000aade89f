import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { Client, credentials, Metadata } from "@grpc/grpc-js";
import { GatewayService } from "@watchbill/protocol";
import { onTestFinished } from "vitest";

/** A plain gRPC client. A method is a name in GatewayService or a descriptor, and a request may be raw bytes. */
export function grpcClient(address, { token, ca } = {}) {
  const client = new Client(address, ca ? credentials.createSsl(ca) : credentials.createInsecure(), {
    "grpc.use_local_subchannel_pool": 1,
    "grpc.enable_http_proxy": 0,
  });
  onTestFinished(() => client.close());

  function open(method, { headers = {}, service } = {}) {
    const rpc = GatewayService.method[method] ?? method;
    const metadata = new Metadata();
    for (const [name, value] of Object.entries({
      ...(token && { authorization: `Bearer ${token}` }),
      ...headers,
    }))
      metadata.set(name, value);
    return client.makeBidiStreamRequest(
      `/${service ?? rpc.parent.typeName}/${rpc.name}`,
      (request) =>
        Buffer.from(
          request instanceof Uint8Array ? request : toBinary(rpc.input, create(rpc.input, request)),
        ),
      (bytes) => fromBinary(rpc.output, bytes),
      metadata,
    );
  }
  const stream = (method, request, options) => open(method, options).end(request);
  /** Gives the response, or the status and our code for a refusal. */
  const call = (method, request = {}, options = {}) =>
    stream(method, request, options)
      .toArray()
      .then(
        ([response]) => response,
        ({ code, details, metadata }) => ({ status: code, details, code: metadata.get("watchbill-code")[0] }),
      );
  return { open, stream, call };
}
