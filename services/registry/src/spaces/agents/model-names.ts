import { MODEL_DEFAULT, PROVIDERS, type ProviderName } from "@watchbill/protocol";

const ALIASES = new Map([
  ["sonnet", MODEL_DEFAULT],
  ["opus", "claude-opus-5-5"],
  ["haiku", "claude-haiku-5-5"],
]);

/** Reads "ID", "PROVIDER/ID" or an alias. Ids may hold slashes, so only a provider's name counts as a prefix. */
export function parseModelName(
  name: string,
  stated?: ProviderName,
): { provider?: ProviderName; id?: string } {
  if (name.toLowerCase() === "inherit") return { provider: stated };
  const prefix = PROVIDERS.find((known) => name.startsWith(`${known}/`) && known === (stated ?? known));
  const id = prefix ? name.slice(prefix.length + 1) : name;
  const provider = stated ?? prefix;
  const aliased = (provider ?? "anthropic") === "anthropic" && ALIASES.get(id.toLowerCase());
  return aliased ? { provider: "anthropic", id: aliased } : { provider, id };
}

/** The provider of a bare id, given the one that its space states. */
export function inferProvider(id: string, ofSpace?: ProviderName): ProviderName | undefined {
  // These two serve other makers' models, so the maker's name in an id says nothing.
  if (ofSpace === "openai-compatible") return ofSpace;
  if (id.startsWith("claude-")) return "anthropic";
  if (ofSpace === "ollama" || id.includes(":")) return "ollama";
  if (id.startsWith("deepseek-")) return "deepseek";
  return /^(gpt-\d|o\d)/.test(id) ? "openai" : ofSpace;
}
