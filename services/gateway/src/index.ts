import { setMaxListeners } from "node:events";
import {
  type CertificateFiles,
  type Env,
  type Running,
  readCertificate,
  type ServiceContext,
} from "@watchbill/platform";
import { startAlerts } from "./alerts/index.ts";
import { createApi } from "./api/index.ts";
import { startDeliveries } from "./deliveries/index.ts";
import { serveHttp } from "./http/server.ts";
import { authenticator, guarded } from "./identity/index.ts";
import { metricsRoutes } from "./metrics.ts";
import { serveNats } from "./nats.ts";
import { renewCertificates } from "./port.ts";
import { startSlack } from "./slack/index.ts";

export { diffAgents } from "./api/agent-diff.ts";

interface GatewayOptions {
  host: string;
  port: number;
  /** Absent: no gRPC. */
  grpcPort?: number;
  /** The console's build. Absent: no console. */
  consoleFolder?: string;
  tls?: CertificateFiles;
  /** The admin's. */
  token: string;
  env: Env;
}

export async function startGateway(
  service: ServiceContext,
  { token, env, host, port, grpcPort, consoleFolder, tls }: GatewayOptions,
): Promise<Running & { url: string; grpcAddress?: string }> {
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const context = {
    ...service,
    env,
    ...guarded(service, createApi(service)),
    authenticate: await authenticator(service, token, env),
    stopping: stopping.signal,
  };
  const parts: Running[] = [];
  async function stop(): Promise<void> {
    stopping.abort();
    await Promise.all(parts.map((part) => part.stop()));
  }
  function kept<Part extends Running>(part: Part): Part {
    parts.push(part);
    return part;
  }

  try {
    const certificate = tls && readCertificate(tls);
    const alerts = kept(await startAlerts(context));
    const slack = kept(await startSlack(context));
    kept(await startDeliveries(context, slack.destinations));
    const more = [alerts.addRoutes, metricsRoutes(context)];
    // These two are imported here, so that a command that starts a gateway for itself does not wait for them.
    if (consoleFolder) more.push((await import("./console/index.ts")).consoleRoutes(context, consoleFolder));
    const http = kept(await serveHttp(context, { host, port, certificate, more }));
    const grpc =
      grpcPort === undefined
        ? undefined
        : kept(
            await (await import("./grpc/server.ts")).serveGrpc(context, {
              host,
              port: grpcPort,
              certificate,
            }),
          );
    kept(serveNats(context));
    if (tls) kept(renewCertificates(tls, grpc ? [http, grpc] : [http], context.log));

    const addresses = { url: `${tls ? "https" : "http"}://${http.address}`, grpcAddress: grpc?.address };
    context.log.info(addresses, "listening");
    return { ...addresses, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
