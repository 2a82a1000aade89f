import { setMaxListeners } from "node:events";
import type { Env, Running, ServiceContext } from "@watchbill/platform";
import { agentsApi } from "./api/agents.ts";
import { approvalsApi } from "./api/approvals.ts";
import { auditApi } from "./api/audit.ts";
import { dispatchApi } from "./api/dispatch.ts";
import { eventsApi } from "./api/events.ts";
import { exportApi } from "./api/export.ts";
import { freezesApi } from "./api/freezes.ts";
import { runsApi } from "./api/runs.ts";
import { serveHttp } from "./http/server.ts";
import { guarded, tokenHolders } from "./identity.ts";
import { serveNats } from "./nats.ts";

export { diffAgents } from "./api/agent-diff.ts";

interface GatewayOptions {
  host: string;
  port: number;
  /** The admin's. */
  token: string;
  env: Env;
}

export async function startGateway(
  context: ServiceContext,
  { token, env, ...address }: GatewayOptions,
): Promise<Running & { url: string }> {
  const api = guarded({
    ...agentsApi(context),
    ...dispatchApi(context),
    ...runsApi(context),
    ...eventsApi(context),
    ...approvalsApi(context),
    ...freezesApi(context),
    ...auditApi(context),
    ...exportApi(context),
  });
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const http = await serveHttp(context, api, {
    ...address,
    identify: tokenHolders(context.settings, token, env),
  });
  const nats = serveNats(context, api, stopping.signal);
  context.log.info({ url: http.url }, "listening");
  return {
    url: http.url,
    async stop() {
      stopping.abort();
      await Promise.all([http.stop(), nats.stop()]);
    },
  };
}
