import { once } from "node:events";
import type { AddressInfo, Server, Socket } from "node:net";
import type { Server as TlsServer } from "node:tls";
import {
  type Certificate,
  type CertificateFiles,
  type Log,
  type Running,
  watchCertificate,
} from "@watchbill/platform";
import { Fault, messageOf } from "@watchbill/protocol";

export interface PortOptions {
  host: string;
  port: number;
  certificate?: Certificate;
}

export interface Port extends Running {
  /** "host:port", as a client on this machine would write it. */
  address: string;
  server: Server;
}

const LOOPBACK: Record<string, string> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

/** Stopping breaks every connection, since a stream may last for hours and its reader can resume elsewhere. */
export async function openPort(server: Server, { host, port }: PortOptions): Promise<Port> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.once("close", () => sockets.delete(socket));
  });
  try {
    await once(server.listen({ host, port }), "listening");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new Fault("INVALID_SETTINGS", `Cannot listen on ${host}:${port} (${code}). Choose another --port.`);
  }
  const bound = server.address() as AddressInfo;
  const ip = LOOPBACK[bound.address] ?? bound.address;
  return {
    server,
    address: `${ip.includes(":") ? `[${ip}]` : ip}:${bound.port}`,
    async stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** Open connections are left as they are. Files that cannot be used leave the old certificate in place. */
export function renewCertificates(files: CertificateFiles, ports: Port[], log: Log): Running {
  const unwatch = watchCertificate(files, {
    onRenewed(certificate) {
      for (const { server } of ports) (server as TlsServer).setSecureContext(certificate);
      log.info(files, "the certificate is renewed");
    },
    onProblem: (error) => log.warn(files, `the old certificate stays: ${messageOf(error)}`),
  });
  return { stop: async () => unwatch() };
}
