import type { ModelPrice } from "@pydantic/genai-prices";
import { isLoopback, type Place } from "./endpoint.ts";

/** Newer than the price package's data, and sold on the terms of the model before them. */
const SAME_AS = new Map([
  ["claude-sonnet-5-6", "claude-sonnet-5-5"],
  ["claude-opus-5-6", "claude-opus-5-5"],
]);

/** Runs on the deployment's own machines. Ollama also relays models from its cloud. */
export function isLocal({ provider, url }: Place, id: string): boolean {
  if (provider === "ollama") return url.hostname !== "ollama.com" && !/[:-]cloud$/.test(id);
  return provider === "openai-compatible" && isLoopback(url);
}

/** What a model's seller has published, from data that is bundled. */
export async function lookUp(
  { provider, url }: Place,
  id: string,
): Promise<{ rates: ModelPrice; contextTokens?: number } | undefined> {
  if (provider === "ollama") return undefined;
  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  // One id has many sellers, so a compatible endpoint counts only when its address tells which it is.
  const seller = findProvider(
    provider === "openai-compatible" ? { providerApiUrl: url.href } : { providerId: provider },
  );
  const found = seller && calcPrice({}, SAME_AS.get(id) ?? id, { providerId: seller.id });
  return found ? { rates: found.model_price, contextTokens: found.model.context_window } : undefined;
}
