import { createServer } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { Server, ServerCredentials, type ServerDuplexStream } from "@grpc/grpc-js";
import { DISPATCH_BYTES_MAX } from "@watchbill/protocol";
import type { GatewayContext } from "../context.ts";
import { openPort, type Port, type PortOptions } from "../port.ts";
import { serveCall } from "./call.ts";
import { healthMethods } from "./health.ts";
import { apiMethods } from "./methods.ts";
import { reflectionMethods } from "./reflection.ts";

export async function serveGrpc(context: GatewayContext, options: PortOptions): Promise<Port> {
  const grpc = new Server({
    // Above the limit of a dispatch, so that one that is a little too large is told which field to cut.
    "grpc.max_receive_message_length": 8 * DISPATCH_BYTES_MAX,
    "grpc.max_concurrent_streams": 1000,
    // Keeps proxies from closing the stream of a run that waits for hours, and finds callers that have died.
    "grpc.keepalive_time_ms": 30_000,
    "grpc.max_connection_idle_ms": 5 * 60_000,
    "grpc.enable_channelz": 0,
  });
  for (const method of [...apiMethods(context), ...healthMethods(context), ...reflectionMethods]) {
    const { rpc, service = rpc.parent.typeName } = method;
    grpc.register(
      `/${service}/${rpc.name}`,
      (stream: ServerDuplexStream<Uint8Array, Uint8Array>) => void serveCall(context, method, stream),
      (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length),
      (bytes: Buffer): Uint8Array => bytes,
      "bidi",
    );
  }

  // The port is ours and not the library's, so that its certificate is renewed in the same way as HTTP's.
  const injector = grpc.createConnectionInjector(ServerCredentials.createInsecure());
  const handshakeTimeout = context.settings.gateway.requestSeconds * 1000;
  const server = options.certificate
    ? createTlsServer(
        { ...options.certificate, ALPNProtocols: ["h2"], handshakeTimeout },
        injector.injectConnection,
      ).on("tlsClientError", (_error, socket) => socket.destroy())
    : createServer(injector.injectConnection);
  const port = await openPort(server, options);
  return { ...port, stop: () => port.stop().then(() => grpc.forceShutdown()) };
}
