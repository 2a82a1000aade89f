import { closeSync, existsSync, openSync } from "node:fs";
import {
  type Bus,
  connectBus,
  loadSettings,
  type NatsAccess,
  natsAccess,
  pinnedTo,
  type Settings,
  Store,
} from "@watchbill/platform";
import { Fault, messageOf } from "@watchbill/protocol";
import { tryLock } from "fs-native-extensions";
import type { Invocation } from "../commands/invocation.ts";
import { DataFolder } from "../data-folder.ts";
import { passwordOf } from "../embedded/accounts.ts";
import { readAdvert } from "../embedded/instance.ts";
import { startNatsServer } from "../embedded/nats-server.ts";

/** The store itself, with no gateway in between. */
export interface Access {
  bus: Bus;
  store: Store;
  settings: Settings;
  /** Absent with NATS_URL. */
  data?: DataFolder;
}

interface Server {
  url: string;
  access?: NatsAccess;
  stop?(): Promise<void>;
}

/** The server of the instance that has the folder, or else one of our own with no services. */
async function serverOf(data: DataFolder, { env }: Invocation, settings: Settings): Promise<Server> {
  const lockFd = openSync(data.file("lock"), "a+", 0o600);
  if (tryLock(lockFd)) {
    const nats = await startNatsServer({ data, env, port: 0, lockFd, maxBytes: settings.storage.maxBytes });
    return { url: nats.url("admin"), stop: () => nats.stop().finally(() => closeSync(lockFd)) };
  }
  closeSync(lockFd);
  const advert = readAdvert(data);
  if (!advert) throw new Fault("UNAVAILABLE", `Another process holds ${data.path}. Try again in a moment.`);
  const { protocol, host } = new URL(advert.natsUrl);
  const { certFile } = advert;
  return {
    url: `${protocol}//admin:${passwordOf("admin", data.secret("nats-secret"))}@${host}`,
    access: certFile ? { tls: { ...pinnedTo(certFile), caFile: certFile } as NatsAccess["tls"] } : undefined,
  };
}

/** Reaches NATS_URL if that is set, and otherwise the data folder, which only a restore may find empty. */
export async function withStore<T>(
  invocation: Invocation,
  use: (access: Access) => Promise<T>,
  { mayBeNew = false } = {},
): Promise<T> {
  const { env } = invocation;
  if (env.WATCHBILL_URL && !env.NATS_URL && !invocation.data) {
    throw new Fault(
      "INVALID_SETTINGS",
      "This command does not go through the gateway at WATCHBILL_URL. Set NATS_URL, with the user admin, or give --data.",
    );
  }
  const settings = loadSettings(env);
  const data = env.NATS_URL ? undefined : new DataFolder(invocation.data, env);
  if (data && !mayBeNew && !existsSync(data.file("store")))
    throw new Fault("NOT_FOUND", `Nothing is stored in ${data.path}. Give --data, or set NATS_URL.`);
  const server: Server = data
    ? await serverOf(data, invocation, settings)
    : { url: env.NATS_URL ?? "", access: natsAccess(env) };
  let bus: Bus | undefined;
  try {
    bus = await connectBus(server.url, "admin", server.access);
    return await use({ bus, store: new Store(bus), settings, data });
  } catch (cause) {
    if (cause instanceof Fault) throw cause;
    const remedy = "Check that NATS is healthy and has room, and that NATS_URL has the user admin.";
    throw new Fault("UNAVAILABLE", `${messageOf(cause)}. ${remedy}`, { cause });
  } finally {
    await bus?.nats.close();
    await server.stop?.();
  }
}
