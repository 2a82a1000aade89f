import { mkdirSync, readdirSync, statfsSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type CertificateFiles, type Env, type Running, watchCertificate } from "@watchbill/platform";
import { DISPATCH_BYTES_MAX, messageOf } from "@watchbill/protocol";
import type { DataFolder } from "../data-folder.ts";
import { findProgram } from "../programs/index.ts";
import { note } from "../terminal/output.ts";
import { accounts, passwordOf, type User } from "./accounts.ts";
import { spawnNats } from "./nats-process.ts";

export interface NatsServer extends Running {
  url(user: User): string;
  pid(): number;
}

interface NatsOptions {
  data: DataFolder;
  env: Env;
  /** 0 picks a free one. */
  port: number;
  maxBytes: number;
  lockFd?: number;
  tls?: CertificateFiles;
}

/** The high-water mark protects nothing if the disk fills before it is reached. */
function roomFor(store: string, maxBytes: number): number {
  const { bavail, bsize } = statfsSync(store);
  if (bavail * bsize > 2 * maxBytes) return maxBytes;
  const files = readdirSync(store, { recursive: true, encoding: "utf8" });
  const usedBytes = files.reduce((sum, file) => sum + statSync(join(store, file)).size, 0);
  return Math.min(maxBytes, Math.floor(usedBytes + 0.9 * bavail * bsize));
}

/** A server of our own on loopback. If it dies, it is started again on the same port. */
export async function startNatsServer({
  data,
  env,
  port,
  maxBytes,
  lockFd,
  tls,
}: NatsOptions): Promise<NatsServer> {
  const secret = data.secret("nats-secret");
  const store = data.file("store");
  mkdirSync(store, { recursive: true, mode: 0o700 });
  const storageBytes = roomFor(store, maxBytes);
  const config = {
    // Above the limit of a dispatch, so that one that is too large reaches us and gets a proper answer.
    max_payload: 8 * DISPATCH_BYTES_MAX,
    // By default the server acknowledges a write up to two minutes before it is on disk.
    jetstream: { max_file_store: storageBytes, sync_interval: "always" },
    accounts: accounts({ secret, storageBytes }),
    ...(tls && { tls: { cert_file: tls.certFile, key_file: tls.keyFile, timeout: 10 } }),
  };
  writeFileSync(data.file("nats.conf"), JSON.stringify(config, null, 2), { mode: 0o600 });

  const program = await findProgram("nats-server", { env, notify: note });
  const command = [program, "--config", data.file("nats.conf"), "--store_dir", store, "--addr", "127.0.0.1"];
  const spawn = (on: number): ReturnType<typeof spawnNats> =>
    spawnNats([...command, `--port=${on || -1}`], lockFd);
  let server = await spawn(port);
  let stopped = false;
  const unwatch = tls && watchCertificate(tls, { onRenewed: () => server.reload() });

  const supervising = (async (): Promise<void> => {
    for (await server.exited; !stopped; await server.exited) {
      note("nats-server stopped, and is being started again.");
      try {
        server = await spawn(server.port);
        if (stopped) await server.stop();
      } catch (error) {
        note(messageOf(error));
        await sleep(1000);
      }
    }
  })();

  return {
    url: (user) => `${tls ? "tls" : "nats"}://${user}:${passwordOf(user, secret)}@127.0.0.1:${server.port}`,
    pid: () => server.pid,
    async stop() {
      stopped = true;
      unwatch?.();
      await Promise.all([server.stop(), supervising]);
    },
  };
}
