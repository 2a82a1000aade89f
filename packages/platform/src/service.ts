import { setTimeout as sleep } from "node:timers/promises";
import { inboxPrefix, type ServiceName } from "@watchbill/protocol";
import { adminPortOf } from "./admin-port.ts";
import { type Bus, connectBus, isUnreachable, type NatsAccess } from "./bus.ts";
import { Definitions } from "./definitions.ts";
import { type Keys, loadKeys } from "./keys.ts";
import { createLog, type Log } from "./log.ts";
import type { Metrics } from "./metrics/contract.ts";
import { processMetrics } from "./metrics/index.ts";
import { persist } from "./persist.ts";
import { answerRollCall } from "./roll-call.ts";
import { RpcClient } from "./rpc-client.ts";
import { RpcServer } from "./rpc-server.ts";
import type { Env, Settings } from "./settings.ts";
import { sharing } from "./sharing.ts";
import { Store } from "./store.ts";
import { ensureStreams } from "./topology.ts";
import { randomHex } from "./traceparent.ts";
import { startTracer, type Tracer } from "./tracing.ts";

/** Where a service is to run. */
export interface Site {
  natsUrl: string;
  natsAccess?: NatsAccess;
  keysFolder: string;
  settings: Settings;
  env: Env;
}

/** All that a service knows of the world. */
export interface ServiceContext {
  /** New at every start, so that a restarted process is never taken for the one that died. */
  instance: string;
  settings: Settings;
  bus: Bus;
  store: Store;
  server: RpcServer;
  client: RpcClient;
  keys: Keys;
  definitions: Definitions;
  tracer: Tracer;
  /** Absent if nobody could read them. */
  metrics?: Metrics;
  log: Log;
}

export interface Running {
  stop(): Promise<void>;
  /** For a whole service: whether NATS answers it. */
  isReady?(): Promise<boolean>;
}

const PING_MS = 800;
const NATS_START_MS = 60_000;

export async function startService<Service extends Running>(
  name: ServiceName,
  { natsUrl, natsAccess, keysFolder, settings, env }: Site,
  start: (context: ServiceContext) => Promise<Service>,
): Promise<Service & { /** Resolves if NATS shuts us out for good. */ closed: Promise<unknown> }> {
  const instance = randomHex(16);
  const log = createLog(name, env);
  const keys = loadKeys(keysFolder, name);
  const tracer = await startTracer(name, env, log);
  // Whatever probes a service has started NATS at the same time, and would punish a crash with a delay.
  const bus = await persist(() => connectBus(natsUrl, name, natsAccess), {
    passing: (error) => adminPortOf(env) !== undefined && isUnreachable(error),
    forMs: NATS_START_MS,
  });
  const store = new Store(bus);
  const server = new RpcServer(bus, instance, log);
  const client = new RpcClient(bus, `${inboxPrefix(name)}.${instance}`);
  const definitions = new Definitions(bus, store, keys);

  async function close(): Promise<void> {
    await server.close();
    client.close();
    // Sends the last acknowledgements, unless the server is gone.
    await Promise.race([bus.nats.flush().catch(() => {}), sleep(1000, undefined, { ref: false })]);
    await bus.nats.close();
    await tracer.shutdown();
  }

  try {
    const drift = await ensureStreams(bus, settings, { log });
    if (drift.length > 0)
      log.warn({ drift }, "streams differ from the storage settings; `watchbill storage apply` changes them");
    const service = await start({
      instance,
      settings,
      bus,
      store,
      server,
      client,
      keys,
      definitions,
      tracer,
      metrics: processMetrics(),
      log,
    });
    answerRollCall(bus, name);
    await bus.nats.flush();
    log.info({ instance }, "ready");
    const ping = sharing(() =>
      bus.nats.rtt().then(
        () => true,
        () => false,
      ),
    );
    return {
      ...service,
      isReady: () => Promise.race([ping(), sleep(PING_MS, false, { ref: false })]),
      closed: bus.nats.closed(),
      stop: () => service.stop().finally(close),
    };
  } catch (error) {
    await close();
    throw error;
  }
}
