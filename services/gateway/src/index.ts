import { setMaxListeners } from "node:events";
import type { Running, ServiceContext } from "@watchbill/platform";
import { agentsApi } from "./api/agents.ts";
import { approvalsApi } from "./api/approvals.ts";
import type { Api } from "./api/contract.ts";
import { dispatchApi } from "./api/dispatch.ts";
import { eventsApi } from "./api/events.ts";
import { runsApi } from "./api/runs.ts";
import { type HttpOptions, serveHttp } from "./http/server.ts";
import { serveNats } from "./nats.ts";

export async function startGateway(
  context: ServiceContext,
  options: HttpOptions,
): Promise<Running & { url: string }> {
  const api: Api = {
    ...agentsApi(context),
    ...dispatchApi(context),
    ...runsApi(context),
    ...eventsApi(context),
    ...approvalsApi(context),
  };
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const http = await serveHttp(context, api, options);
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
