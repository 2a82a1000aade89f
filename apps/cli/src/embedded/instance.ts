import { closeSync, existsSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { type NatsAccess, openMetrics, pinnedTo, type Running } from "@watchbill/platform";
import { required, type ServiceName } from "@watchbill/protocol";
import { tryLock } from "fs-native-extensions";
import type { DataFolder } from "../data-folder.ts";
import { type Composition, type Service, startNamed } from "../services.ts";
import type { Setup } from "../setup.ts";
import { note } from "../terminal/output.ts";
import { startNatsServer } from "./nats-server.ts";

/** "up" is there to be joined. "run" serves one command. "look" only reads, and moves no run. */
export type Purpose = "up" | "run" | "look";

/** What a running instance tells the commands that would join it. */
export interface Advert {
  purpose: Purpose;
  pid: number;
  httpUrl: string;
  grpcAddress?: string;
  /** The certificate on its ports, if they have TLS. */
  certFile?: string;
  /** With the credentials of a caller. */
  natsUrl: string;
  setup: Setup;
}

export interface Instance extends Running {
  advert: Advert;
}

/** Each group needs the one before it. */
const ORDER: ServiceName[][] = [["hook-gate", "tool-runner"], ["registry"], ["operator", "gateway"]];
/** The registry must ask the operator for the agents in code, so those two start together. */
const ORDER_WITH_CODE: ServiceName[][] = [
  ["hook-gate", "tool-runner"],
  ["registry", "operator"],
  ["gateway"],
];
const SLOW_STOP_MS = 2000;

function writeJson(file: string, value: object): void {
  writeFileSync(`${file}.new`, JSON.stringify(value), { mode: 0o600 });
  renameSync(`${file}.new`, file);
}

export function readAdvert(data: DataFolder): Advert | undefined {
  try {
    const advert: Advert = JSON.parse(readFileSync(data.file("instance.json"), "utf8"));
    process.kill(advert.pid, 0);
    return advert;
  } catch {
    // It is starting, or it has died and its server is on the way out.
    return undefined;
  }
}

/** How the last instance that could move runs was set up. */
export function lastSetup(data: DataFolder): Setup | undefined {
  const file = data.file("setup.json");
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

/** Starts a server and the services in this process. Gives nothing if another instance has the folder. */
export async function tryStartInstance(
  composition: Composition,
  purpose: Purpose,
): Promise<Instance | undefined> {
  const { data, env, settings, setup, http } = composition;
  // The kernel holds this lock for as long as we or our server live, so it is never stale.
  const lockFd = openSync(data.file("lock"), "a+", 0o600);
  if (!tryLock(lockFd)) {
    closeSync(lockFd);
    return undefined;
  }

  const started: Running[][] = [];
  let runner: Running | undefined;
  const unadvertise = (): void => rmSync(data.file("instance.json"), { force: true });
  async function stop(): Promise<void> {
    const slow = setTimeout(note, SLOW_STOP_MS, "Waiting for commands that are still running…");
    // The runner first, so that those who joined stay served while the last commands finish.
    await runner?.stop();
    unadvertise();
    for (const group of started.toReversed())
      await Promise.all(group.filter((part) => part !== runner).map((part) => part.stop()));
    clearTimeout(slow);
    closeSync(lockFd);
  }

  try {
    unadvertise();
    const metrics =
      purpose === "look" ? undefined : await openMetrics("watchbill", { env, scraped: purpose === "up" });
    const port = http.port && http.port + 1;
    const nats = await startNatsServer({
      data,
      env,
      port,
      lockFd,
      tls: http.tls,
      maxBytes: settings.storage.maxBytes,
    });
    started.push(metrics ? [nats, metrics] : [nats]);

    const certFile = http.tls?.certFile;
    const natsAccess = certFile
      ? { tls: { ...pinnedTo(certFile), caFile: certFile } as NatsAccess["tls"] }
      : undefined;

    let gateway: Service | undefined;
    const order = settings.code ? ORDER_WITH_CODE : ORDER;
    for (const group of purpose === "look" ? [["gateway" as const]] : order) {
      const starting = new Map<ServiceName, Promise<Service>>();
      for (const name of group) {
        const published = starting.get("registry");
        starting.set(name, startNamed(name, nats.url(name), { ...composition, natsAccess, published }));
      }
      const results = await Promise.allSettled(starting.values());
      const services: Service[] = results.flatMap((result) =>
        result.status === "fulfilled" ? [result.value] : [],
      );
      started.push(services);
      for (const result of results) if (result.status === "rejected") throw result.reason;
      runner ??= services[(group as ServiceName[]).indexOf("tool-runner")];
      gateway ??= services.find(({ url }) => url);
    }

    const advert = {
      purpose,
      setup,
      pid: process.pid,
      httpUrl: required(gateway?.url, "URL"),
      grpcAddress: gateway?.grpcAddress,
      certFile,
      natsUrl: nats.url("caller"),
    };
    if (purpose !== "look") writeJson(data.file("setup.json"), setup);
    writeJson(data.file("instance.json"), advert);
    return { advert, stop, isReady: gateway?.isReady };
  } catch (error) {
    await stop();
    throw error;
  }
}
