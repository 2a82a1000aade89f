import type { ProviderName } from "./vocabulary.ts";

export const MODEL_DEFAULT = "claude-sonnet-5-5";

/** Ids that a provider's own API no longer serves. A gateway still may. */
const RETIRED: { provider: ProviderName; ids: RegExp; successor: string; from?: string }[] = [
  {
    provider: "anthropic",
    ids: /^claude-(instant|[23]|(sonnet-4-[05]|opus-4-[01])(-|$)|(sonnet|opus)-4-2025)/,
    successor: MODEL_DEFAULT,
  },
  { provider: "anthropic", ids: /^claude-opus-4-5(-|$)/, successor: "claude-opus-5-5", from: "2027-01-23" },
  { provider: "deepseek", ids: /^deepseek-(chat|coder|reasoner)$/, successor: "deepseek-flash" },
];

/** The model to name in place of a retired one. Undefined for any other. */
export function successorOf(provider: ProviderName, id: string): string | undefined {
  const retired = RETIRED.find((entry) => entry.provider === provider && entry.ids.test(id));
  return retired?.from && Date.now() < Date.parse(retired.from) ? undefined : retired?.successor;
}
