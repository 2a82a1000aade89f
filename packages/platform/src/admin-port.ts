import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Fault, messageOf, type ServiceName } from "@watchbill/protocol";
import { createLog } from "./log.ts";
import { SCRAPE_TYPE } from "./metrics/contract.ts";
import { processMetrics } from "./metrics/index.ts";
import type { Running } from "./service.ts";
import type { Env } from "./settings.ts";

type Answer = [status: number, text: string, type?: string];

const OK: Answer = [200, "ok\n"];
const TIMEOUTS = { requestTimeout: 10_000, connectionsCheckingInterval: 1000 };

export function adminPortOf({ WATCHBILL_ADMIN_PORT: text }: Env): number | undefined {
  if (!text) return undefined;
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new Fault("INVALID_SETTINGS", "WATCHBILL_ADMIN_PORT: use a whole number up to 65535, such as 9464.");
}

/** For probes and scrapes. It takes no token: it changes nothing, and shows no text of any run. */
export async function serveAdmin(
  name: ServiceName,
  { host, port, env, isReady }: { host: string; port: number; env: Env; isReady(): Promise<boolean> },
): Promise<Running> {
  async function answer(method = "", path = ""): Promise<Answer> {
    const metrics = processMetrics();
    if (method === "GET" || method === "HEAD") {
      if (path === "/healthz") return OK;
      if (path === "/readyz")
        return (await isReady()) ? OK : [503, "It is starting or stopping, or cannot reach NATS.\n"];
      if (path === "/metrics" && metrics) return [200, await metrics.scrape(), SCRAPE_TYPE];
    }
    return [404, "This port serves GET /healthz, /readyz and /metrics.\n"];
  }

  const server = createServer(TIMEOUTS, async ({ method, url }, response) => {
    const [status, text, type = "text/plain"] = await answer(method, url?.split("?")[0]).catch(
      (error: unknown): Answer => [500, `${messageOf(error)}\n`],
    );
    response.writeHead(status, { "content-type": type }).end(text);
  });
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw new Fault(
      "INVALID_SETTINGS",
      `Cannot open the admin port: ${messageOf(error)}. Set another WATCHBILL_ADMIN_PORT or --host.`,
    );
  });
  createLog(name, env).info({ adminPort: (server.address() as AddressInfo).port }, "the admin port is open");
  return { stop: async () => server.close().closeAllConnections() };
}
