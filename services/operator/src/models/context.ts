import type { ModelChoice } from "@watchbill/protocol";
import { isLocal, lookUp } from "./catalogue.ts";
import { ModelError } from "./contract.ts";
import { type Deployment, type Endpoint, locate, ollamaUrl, resolveEndpoint } from "./endpoint.ts";

const CONTEXT_TOKENS_DEFAULT = 128_000;
const PROBE_MS_MAX = 500;

/** For ids too new to be published. If one has less than the rest of its family, its refusal says so. */
const LARGE_FAMILIES = /^(claude-[a-z]+-5(-|$)|gpt-6[.-])/;
const LARGE_TOKENS = 1_000_000;

interface Loaded {
  models: { name: string; context_length?: number }[];
}

interface Context {
  tokens: number;
  /** The server will know better once it has answered a request. */
  provisional?: boolean;
}

/** Other servers borrow the provider's name, and should get no request that they do not expect. */
function isOllama({ provider, url }: Endpoint, { env }: Deployment): boolean {
  const host = env.OLLAMA_HOST?.trim();
  const named = host && URL.parse(ollamaUrl(host))?.origin === url.origin;
  return provider === "ollama" && (url.port === "11434" || Boolean(named));
}

/** Ollama drops what does not fit without a word, and tells its context only for a model that is loaded. */
async function served({ url, key, modelId }: Endpoint): Promise<Context> {
  const tagged = (name: string): string => (name.includes(":") ? name : `${name}:latest`).toLowerCase();
  try {
    const response = await fetch(url.href.replace(/(\/v1)?\/*$/, "/api/ps"), {
      headers: key ? { authorization: `Bearer ${key}` } : {},
      redirect: "error",
      signal: AbortSignal.timeout(PROBE_MS_MAX),
    });
    const { models } = (await response.json()) as Loaded;
    const loaded = models.find(({ name }) => tagged(name) === tagged(modelId));
    const tokens = Number(loaded?.context_length);
    return { tokens: tokens > 0 ? tokens : CONTEXT_TOKENS_DEFAULT, provisional: !loaded };
  } catch {
    return { tokens: CONTEXT_TOKENS_DEFAULT };
  }
}

async function discover(model: ModelChoice, deployment: Deployment): Promise<Context> {
  const place = locate(model, deployment);
  if (isLocal(place, model.id)) {
    const endpoint = resolveEndpoint(model, deployment);
    return isOllama(endpoint, deployment) ? served(endpoint) : { tokens: CONTEXT_TOKENS_DEFAULT };
  }
  const ofFamily = LARGE_FAMILIES.test(model.id) ? LARGE_TOKENS : CONTEXT_TOKENS_DEFAULT;
  return { tokens: (await lookUp(place, model.id))?.contextTokens ?? ofFamily };
}

export async function findContext(
  model: ModelChoice,
  deployment: Deployment & { contextTokens?: Record<string, number> },
): Promise<Context> {
  const stated = new Map(Object.entries(deployment.contextTokens ?? {})).get(model.id);
  if (stated) return { tokens: stated };
  try {
    return await discover(model, deployment);
  } catch (error) {
    // Asking the model tells why it cannot be located.
    if (error instanceof ModelError) return { tokens: CONTEXT_TOKENS_DEFAULT };
    throw error;
  }
}
