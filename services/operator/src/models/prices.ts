import type { ModelPrice } from "@pydantic/genai-prices";
import type { ModelChoice } from "@watchbill/protocol";
import { ModelError, type Price, type Tariff } from "./contract.ts";
import { type Deployment, isLoopback, locate } from "./endpoint.ts";

const FREE: Price = { inputUsd: 0, outputUsd: 0, cacheReadUsd: 0, cacheWriteUsd: 0 };

/** Newer than the price package's data. Cache reads are taken from each model's predecessor. */
const CLAUDE = new Map<string, Price>([
  ["claude-sonnet-5-6", { inputUsd: 2, outputUsd: 10, cacheReadUsd: 0.1, cacheWriteUsd: 2.5 }],
  ["claude-opus-5-6", { inputUsd: 4, outputUsd: 20, cacheReadUsd: 0.2, cacheWriteUsd: 5 }],
  ["claude-fable-5-2", { inputUsd: 8, outputUsd: 40, cacheReadUsd: 0.25, cacheWriteUsd: 10 }],
]);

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
  const { provider, url } = locate(model, deployment);
  const compatible = provider === "openai-compatible";
  if (provider === "ollama" || (compatible && isLoopback(url))) return () => FREE;
  const shipped = provider === "anthropic" && CLAUDE.get(model.id);
  if (shipped) return () => shipped;

  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  // One id has many prices, so a compatible endpoint counts only when its address tells who sells it.
  const seller = findProvider(compatible ? { providerApiUrl: url.href } : { providerId: provider });
  const rates = seller && calcPrice({}, model.id, { providerId: seller.id })?.model_price;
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
