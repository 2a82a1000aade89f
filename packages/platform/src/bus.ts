import { readFileSync } from "node:fs";
import { type JetStreamClient, type JetStreamManager, jetstream, jetstreamManager } from "@nats-io/jetstream";
import {
  type ConnectionOptions,
  connect,
  credsAuthenticator,
  type NatsConnection,
} from "@nats-io/transport-node";
import {
  Fault,
  inboxPrefix,
  isAtLeast,
  messageOf,
  NATS_VERSION_MIN,
  type ServiceName,
} from "@watchbill/protocol";
import { OUTAGE_MS, persist } from "./persist.ts";
import type { Env } from "./settings.ts";

export interface Bus {
  nats: NatsConnection;
  jetstream: JetStreamClient;
  manager: JetStreamManager;
}

/** Splits `nats://user:password@host:port[,…]`, since the client ignores credentials in a URL. */
export function connectionOptions(natsUrl: string): ConnectionOptions & { servers: string[] } {
  const texts = natsUrl
    .split(",")
    .map((text) => (text.includes("://") ? text.trim() : `nats://${text.trim()}`));
  if (!texts.every((text) => URL.canParse(text))) {
    throw new Fault("INVALID_SETTINGS", "NATS_URL is not a URL. Write it as nats://user:password@host:4222.");
  }
  const urls = texts.map((text) => new URL(text));
  const [name = "", secret = ""] = [urls[0]?.username, urls[0]?.password].map((part) =>
    decodeURIComponent(part ?? ""),
  );
  return {
    servers: urls.map((url) => url.host),
    ...(secret ? { user: name, pass: secret } : name ? { token: name } : {}),
    ...(urls[0]?.protocol === "tls:" ? { tls: {} } : {}),
  };
}

/** What it takes to reach NATS, besides its URL. */
export type NatsAccess = Pick<ConnectionOptions, "tls" | "authenticator">;

/** The variables are those of the `nats` command. Each file is read again at every connection. */
export function natsAccess(env: Env): NatsAccess {
  const [caFile, certFile, keyFile, creds] = ["NATS_CA", "NATS_CERT", "NATS_KEY", "NATS_CREDS"].map(
    (name) => {
      const file = env[name] || undefined;
      try {
        if (file) readFileSync(file);
        return file;
      } catch (error) {
        throw new Fault(
          "INVALID_SETTINGS",
          `${name} must name a file that can be read: ${messageOf(error)}.`,
        );
      }
    },
  );
  if (!certFile !== !keyFile)
    throw new Fault("INVALID_SETTINGS", "Set both NATS_CERT and NATS_KEY, or neither.");
  return {
    ...((caFile || certFile) && { tls: { caFile, certFile, keyFile } }),
    ...(creds && { authenticator: credsAuthenticator(() => readFileSync(creds)) }),
  };
}

/** Resolves once the server has the message. A plain publish is lost if the connection breaks under it. */
export async function publishSurely({ nats }: Bus, subject: string, data: string): Promise<void> {
  const connection = (): string => `${nats.info?.server_id} ${nats.info?.client_id}`;
  const attempt = async (): Promise<void> => {
    const before = connection();
    nats.publish(subject, data);
    await nats.flush();
    if (connection() !== before) throw new Fault("UNAVAILABLE", "The connection to NATS broke.");
  };
  await persist(attempt, { passing: () => !nats.isClosed(), forMs: OUTAGE_MS });
}

/** Whether `connectBus` found nobody there, rather than being refused. */
export function isUnreachable(error: unknown): boolean {
  const why = error instanceof Fault && error.cause ? messageOf(error.cause) : "";
  return /refused|timeout|ENOTFOUND|EAI_AGAIN|UNREACH/i.test(why);
}

export async function connectBus(
  natsUrl: string,
  service: ServiceName | "admin",
  access?: NatsAccess,
): Promise<Bus> {
  const options = connectionOptions(natsUrl);
  const where = `NATS at ${options.servers.join(", ")}`;
  const nats = await connect({
    ...options,
    ...access,
    name: `watchbill-${service}`,
    inboxPrefix: inboxPrefix(service),
    maxReconnectAttempts: -1,
    reconnectTimeWait: 250,
    pingInterval: 5000,
    // Otherwise every request pays for a stack trace.
    noAsyncTraces: true,
  }).catch((error: unknown) => {
    throw new Fault(
      "UNAVAILABLE",
      `Cannot connect to ${where}: ${messageOf(error)}. Check NATS_URL, and NATS_CA, NATS_CERT or NATS_CREDS if the server needs them.`,
      { cause: error },
    );
  });

  const version = nats.info?.version ?? "";
  if (!nats.info?.jetstream || !isAtLeast(version, NATS_VERSION_MIN)) {
    await nats.close();
    const found = `version ${version} ${nats.info?.jetstream ? "with" : "without"} JetStream`;
    throw new Fault(
      "UNAVAILABLE",
      `${where} is ${found}. Run ${NATS_VERSION_MIN} or newer, with JetStream on.`,
    );
  }
  return { nats, jetstream: jetstream(nats), manager: await jetstreamManager(nats, { checkAPI: false }) };
}
