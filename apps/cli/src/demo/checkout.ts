import { once } from "node:events";
import { appendFileSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Running } from "@watchbill/platform";

interface Config {
  release: number;
  database: { poolSize: number; queryMs: number };
  features: { giftCards: boolean };
}

const GOOD: Config = { release: 41, database: { poolSize: 20, queryMs: 40 }, features: { giftCards: false } };
/** The fault: a feature release that also lost a digit. */
const BAD: Config = { release: 42, database: { poolSize: 2, queryMs: 40 }, features: { giftCards: true } };
const SHOPPERS = 6;
const ROUND_MS = 200;

/**
 * A small HTTP service with a connection pool, and shoppers who keep it busy. It reads its configuration
 * for every request and writes its logs and health into the folder, which is the agents' workspace.
 */
export async function startCheckout(folder: string): Promise<Running & { url: string }> {
  const path = (name: string): string => join(folder, name);
  const append = (name: string, line: string): void =>
    appendFileSync(path(name), `${new Date().toISOString()} ${line}\n`);
  function save(name: string, value: object): void {
    writeFileSync(path(`${name}.new`), `${JSON.stringify(value, null, 2)}\n`);
    renameSync(path(`${name}.new`), path(name));
  }
  function deploy(config: Config): void {
    save(`releases/${config.release}.json`, config);
    save("config/checkout.json", config);
    append("logs/deploys.log", `deployed release ${config.release}`);
  }
  const config = (): Config => JSON.parse(readFileSync(path("config/checkout.json"), "utf8"));

  let connections = 0;
  async function checkout(): Promise<number> {
    const { release, database } = config();
    if (connections >= database.poolSize) {
      append(
        "logs/checkout.log",
        `ERROR release=${release} POST /checkout 500 database pool exhausted (size ${database.poolSize})`,
      );
      return 500;
    }
    connections++;
    await sleep(database.queryMs);
    connections--;
    append("logs/checkout.log", `INFO release=${release} POST /checkout 200`);
    return 200;
  }

  /** What stands in for the rollback tool and its probe on a machine with no sandbox. */
  async function administer(method = "", path = ""): Promise<[number, string]> {
    if (method === "GET" && path === "/admin/health") return [200, JSON.stringify(await shop())];
    const release = [GOOD, BAD].find((known) => path === `/admin/rollback/${known.release}`);
    if (method !== "POST" || !release) return [404, "There is GET /health and POST /rollback/RELEASE."];
    save("config/checkout.json", release);
    append("logs/deploys.log", `rolled back to release ${release.release}`);
    return [200, `Rolled back to release ${release.release}.`];
  }

  const server = createServer(async ({ method, url }, response) => {
    try {
      const [status, body] = url === "/checkout" ? [await checkout()] : await administer(method, url);
      response.writeHead(status).end(body);
    } catch {
      response.writeHead(500).end();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/checkout`;

  async function shop(): Promise<object> {
    const { release } = config();
    const responses = await Promise.all(
      Array.from({ length: SHOPPERS }, () => fetch(url, { method: "POST" })),
    );
    const failed = responses.filter((response) => !response.ok).length;
    const health = { healthy: failed === 0, release, requests: SHOPPERS, failed };
    save("status/health.json", health);
    return health;
  }

  for (const name of ["config", "releases", "logs", "status"]) mkdirSync(path(name), { recursive: true });
  for (const release of [GOOD, BAD]) {
    deploy(release);
    await shop();
    await shop();
  }

  let open = true;
  const shopping = (async (): Promise<void> => {
    // A real model may break the configuration. The service is then unhealthy, and the demo goes on.
    while (open)
      await Promise.all([
        shop().catch(() => save("status/health.json", { healthy: false })),
        sleep(ROUND_MS),
      ]);
  })();
  return {
    url,
    async stop() {
      open = false;
      await shopping;
      server.closeAllConnections();
      server.close();
    },
  };
}
