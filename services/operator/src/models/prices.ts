import type { ModelPrice } from "@pydantic/genai-prices";
import type { ModelChoice } from "@watchbill/protocol";
import { isLocal, lookUp } from "./catalogue.ts";
import { ModelError, type Price, type Tariff } from "./contract.ts";
import { type Deployment, locate } from "./endpoint.ts";

const FREE: Price = { inputUsd: 0, outputUsd: 0, cacheReadUsd: 0, cacheWriteUsd: 0 };

function priceAt(rates: ModelPrice, inputTokens: number): Price | undefined {
  function rate(name: string): number | undefined {
    const value = rates[name];
    if (typeof value !== "object") return value;
    return value.tiers.findLast(({ start }) => inputTokens > start)?.price ?? value.base;
  }
  const inputUsd = rate("input_mtok");
  const outputUsd = rate("output_mtok");
  if (inputUsd === undefined || outputUsd === undefined) return undefined;
  return {
    inputUsd,
    outputUsd,
    cacheReadUsd: rate("cache_read_mtok") ?? inputUsd,
    cacheWriteUsd: rate("cache_write_mtok") ?? inputUsd,
  };
}

async function published(model: ModelChoice, deployment: Deployment): Promise<Tariff> {
  const place = locate(model, deployment);
  if (isLocal(place, model.id)) return () => FREE;
  const rates = (await lookUp(place, model.id))?.rates;
  return (inputTokens) => rates && priceAt(rates, inputTokens);
}

export async function findTariff(
  model: ModelChoice,
  deployment: Deployment & { prices: Record<string, Price> },
): Promise<Tariff> {
  if (Object.hasOwn(deployment.prices, model.id)) return () => deployment.prices[model.id];
  try {
    return await published(model, deployment);
  } catch (error) {
    // A model that cannot be located has no price, and asking it tells why.
    if (error instanceof ModelError) return () => undefined;
    throw error;
  }
}
