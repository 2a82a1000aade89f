import type { ModelChoice } from "@watchbill/protocol";
import { LRUCache } from "lru-cache";
import type { Models, Price } from "./contract.ts";
import { type Deployment, resolveEndpoint } from "./endpoint.ts";
import { findTariff } from "./prices.ts";
import { providers } from "./providers.ts";

export * from "./contract.ts";

interface ModelOptions extends Deployment {
  /** By model id. These win over any other price. */
  prices: Record<string, Price>;
  /** How long a server may send nothing before the call fails. */
  silenceMsMax?: number;
}

function perModel<T>(make: (model: ModelChoice) => Promise<T>, ttlMs?: number): typeof make {
  const cache = new LRUCache<string, Promise<T>>({ max: 256, ttl: ttlMs, ttlResolution: 0 });
  return (model) => {
    const key = `${model.provider}\0${model.id}\0${model.baseUrl}\0${model.apiKeyVariable}`;
    const known = cache.get(key);
    if (known) return known;
    const made = make(model);
    cache.set(key, made);
    return made;
  };
}

export function createModels(options: ModelOptions): Models {
  const askerOf = perModel(async (model) => {
    const endpoint = resolveEndpoint(model, options);
    const { connect } = await providers[endpoint.provider].load();
    return connect(endpoint, options.silenceMsMax ?? 300_000);
  });
  // Kept for a minute only, because some prices follow the time of day.
  const tariffOf = perModel((model) => findTariff(model, options), 60_000);
  return {
    ask: async (request) => (await askerOf(request.model))(request),
    tariff: tariffOf,
    contextTokens: async () => 128_000,
  };
}
