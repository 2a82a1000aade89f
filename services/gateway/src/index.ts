import { setMaxListeners } from "node:events";
import type { Env, Running, ServiceContext } from "@watchbill/platform";
import { startAlerts } from "./alerts/index.ts";
import { createApi } from "./api/index.ts";
import { startDeliveries } from "./deliveries/index.ts";
import { serveHttp } from "./http/server.ts";
import { authenticator, guarded } from "./identity/index.ts";
import { serveNats } from "./nats.ts";
import { startSlack } from "./slack/index.ts";

export { diffAgents } from "./api/agent-diff.ts";

interface GatewayOptions {
  host: string;
  port: number;
  /** The admin's. */
  token: string;
  env: Env;
}

export async function startGateway(
  service: ServiceContext,
  { token, env, ...address }: GatewayOptions,
): Promise<Running & { url: string }> {
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const context = {
    ...service,
    env,
    api: guarded(service, createApi(service)),
    authenticate: await authenticator(service, token, env),
    stopping: stopping.signal,
  };
  const alerts = await startAlerts(context);
  const slack = await startSlack(context);
  const deliveries = await startDeliveries(context, slack.destinations);
  const http = await serveHttp(context, { ...address, more: [alerts.addRoutes] });
  const parts = [http, serveNats(context), alerts, slack, deliveries];
  context.log.info({ url: http.url }, "listening");
  return {
    url: http.url,
    async stop() {
      stopping.abort();
      await Promise.all(parts.map((part) => part.stop()));
    },
  };
}
