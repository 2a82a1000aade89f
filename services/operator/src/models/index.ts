import type { ModelChoice, ProviderName } from "@watchbill/protocol";
import { LRUCache } from "lru-cache";
import { findContext } from "./context.ts";
import type { Models, Price } from "./contract.ts";
import { type Deployment, resolveEndpoint } from "./endpoint.ts";
import { findTariff } from "./prices.ts";
import { providers } from "./providers.ts";
import { createQueue, type Queue } from "./queue.ts";

export * from "./contract.ts";

const CONCURRENCY_DEFAULT = 256;

interface ModelOptions extends Deployment {
  /** By model id. These win over any other price. */
  prices: Record<string, Price>;
  /** By model id. */
  contextTokens?: Record<string, number>;
  /** Requests under way at once. */
  concurrency?: Partial<Record<ProviderName, number>>;
  /** How long a server may send nothing before the call fails. */
  silenceMsMax?: number;
}

/** Remembers what `make` gives for each model: for `ttlMs`, and only if `lasts` agrees. */
function perModel<T>(
  make: (model: ModelChoice) => Promise<T>,
  { ttlMs, lasts }: { ttlMs?: number; lasts?(made: T): boolean } = {},
): typeof make {
  const cache = new LRUCache<string, Promise<T>>({ max: 256, ttl: ttlMs, ttlResolution: 0 });
  return (model) => {
    const key = `${model.provider}\0${model.id}\0${model.baseUrl}\0${model.apiKeyVariable}`;
    const known = cache.get(key);
    if (known) return known;
    const made = make(model).then((value) => {
      if (lasts?.(value) === false) cache.delete(key);
      return value;
    });
    cache.set(key, made);
    return made;
  };
}

export function createModels(options: ModelOptions): Models {
  const queues: Partial<Record<ProviderName, Queue>> = {};
  const askerOf = perModel(async (model): Promise<Models["ask"]> => {
    const endpoint = resolveEndpoint(model, options);
    const { provider } = endpoint;
    const { connect } = await providers[provider].load();
    const ask = connect(endpoint, options.silenceMsMax ?? 300_000);
    queues[provider] ??= createQueue(options.concurrency?.[provider] ?? CONCURRENCY_DEFAULT);
    const queue = queues[provider];
    return (request) => queue(request.signal, () => ask(request));
  });
  // Kept for a minute only, because some prices follow the time of day and a server can be set up anew.
  const ttlMs = 60_000;
  const contextOf = perModel((model) => findContext(model, options), {
    ttlMs,
    lasts: ({ provisional }) => !provisional,
  });
  return {
    ask: async (request) => (await askerOf(request.model))(request),
    tariff: perModel((model) => findTariff(model, options), { ttlMs }),
    contextTokens: async (model) => (await contextOf(model)).tokens,
  };
}
