import { setTimeout as sleep } from "node:timers/promises";
import {
  adminPortOf,
  loadSettings,
  natsAccess,
  openMetrics,
  type Running,
  serveAdmin,
} from "@watchbill/platform";
import { Fault, MODES, type ServiceName } from "@watchbill/protocol";
import { DataFolder } from "../data-folder.ts";
import { publicPorts, startNamed } from "../services.ts";
import { checkSetup, defaultSpaces } from "../setup.ts";
import type { Invocation } from "./invocation.ts";
import { askedToStop, STOP_GRACE_MS } from "./lifetime.ts";

const START_GRACE_MS = 2000;

export async function serve(
  name: ServiceName,
  invocation: Invocation & { host: string; port: number },
): Promise<number> {
  const { env, host, port } = invocation;
  if (!env.NATS_URL) {
    throw new Fault(
      "INVALID_SETTINGS",
      "Set NATS_URL to a server with JetStream, or use `watchbill up`, which brings its own.",
    );
  }
  const stopping = askedToStop();
  const asked = checkSetup(invocation);
  const settings = loadSettings(env, asked.mode && MODES[asked.mode]);
  const adminPort = adminPortOf(env);
  const scraped = name === "gateway" || adminPort !== undefined;
  const metrics = await openMetrics(`watchbill-${name}`, { env, scraped });
  let serving: Running | undefined;
  const isReady = async (): Promise<boolean> => (await serving?.isReady?.()) ?? false;
  // Open from before the start until after the stop, so that neither is taken for a crash.
  const admin =
    adminPort === undefined ? undefined : await serveAdmin(name, { host, port: adminPort, env, isReady });
  const starting = startNamed(name, env.NATS_URL, {
    data: new DataFolder(invocation.data, env),
    setup: { ...asked, spaces: asked.spaces ?? defaultSpaces(invocation.packageRoot) },
    settings,
    // The other services share the settings, but need not have the certificate.
    http: name === "gateway" ? publicPorts(settings, host, port) : { host, port },
    natsAccess: natsAccess(env),
    stopGraceMs: STOP_GRACE_MS,
    env,
  });
  // A start may wait minutes for NATS. Whatever it has taken by then is leased, and comes back.
  const service = await Promise.race([starting, stopping.then(() => sleep(START_GRACE_MS))]);
  if (!service) return 0;
  serving = service;

  const shutOut = service.closed.then((why) => {
    throw new Fault(
      "UNAVAILABLE",
      `NATS closed the connection (${String(why)}). Check the credentials in NATS_URL or NATS_CREDS.`,
    );
  });
  await Promise.race([stopping, shutOut]);
  serving = undefined;
  await service.stop();
  await Promise.all([metrics?.stop(), admin?.stop()]);
  return 0;
}
