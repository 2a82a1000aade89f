import { type ModelChoice, PROVIDERS, type ProviderName, successorOf } from "@watchbill/protocol";
import { ModelError } from "./contract.ts";
import { providers } from "./providers.ts";

export interface Deployment {
  env: Record<string, string | undefined>;
  /** The deployment's own, which may receive that provider's key. */
  endpoints: { provider: ProviderName; baseUrl: string; apiKeyVariable?: string }[];
}

interface Listed {
  url: URL;
  apiKeyVariable?: string;
}

/** Where a model is served. */
export interface Place {
  provider: ProviderName;
  url: URL;
  /** The provider's own hosted API. */
  hosted: boolean;
  /** What the deployment or the provider lists at this origin, the closest match first. */
  listed: Listed[];
}

export interface Endpoint extends Omit<Place, "listed"> {
  modelId: string;
  /** Absent where no key may go. */
  keyVariable?: string;
  key?: string;
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|\[::1\]|127(\.\d+){3})$/.test(hostname);
}

// The text is not quoted, because a URL that is refused here may hold a password.
function parseUrl(text: string, source: string): URL {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname) return url;
  throw new ModelError(
    `${source} is not a plain http or https URL. Write it like https://host/v1, with no password or query.`,
  );
}

/** Ollama's own variable may leave out the scheme, and then the port. */
export function ollamaUrl(host: string): string {
  return host.includes("://") ? host : `http://${host}${/:\d+(\/|$)/.test(host) ? "" : ":11434"}`;
}

function configured(provider: ProviderName, { env, endpoints }: Deployment): Listed[] {
  const listed: Listed[] = endpoints
    .filter((endpoint) => endpoint.provider === provider)
    .map(({ baseUrl, apiKeyVariable }) => ({
      url: parseUrl(baseUrl, `The deployment's endpoint for ${provider}`),
      apiKeyVariable,
    }));
  const { urlVariable } = providers[provider];
  const text = env[urlVariable]?.trim();
  if (text) listed.push({ url: parseUrl(provider === "ollama" ? ollamaUrl(text) : text, urlVariable) });
  return listed;
}

export function locate(model: ModelChoice, deployment: Deployment): Place {
  const provider = PROVIDERS.find((name) => name === model.provider);
  if (!provider)
    throw new ModelError(`There is no provider "${model.provider}". Use one of ${PROVIDERS.join(", ")}.`);
  const own = new URL(providers[provider].ownUrl);
  const known: Listed[] = [...configured(provider, deployment), { url: own }];
  const url = model.baseUrl ? parseUrl(model.baseUrl, "The model's baseUrl") : (known[0]?.url ?? own);
  const shared = (entry: Listed): number => (url.href.startsWith(entry.url.href) ? entry.url.href.length : 0);
  const listed = known
    .filter((entry) => entry.url.origin === url.origin)
    .sort((a, b) => shared(b) - shared(a));
  if (listed.length === 0 && !isLoopback(url))
    throw new ModelError(
      `The baseUrl ${url.origin} is neither ${provider}'s own nor loopback. ` +
        `List it among the deployment's model endpoints, or set ${providers[provider].urlVariable} to it.`,
    );
  return { provider, url, hosted: url.origin === own.origin && !isLoopback(url), listed };
}

/** An agent's file chooses among the keys meant for this origin, and can name no other secret. */
function keyVariableFor(named: string, { provider, url, listed }: Place, { endpoints }: Deployment): string {
  const usual = providers[provider].keyVariable;
  if (!named) return listed[0]?.apiKeyVariable ?? usual;
  const binds = ({ apiKeyVariable }: { apiKeyVariable?: string }): boolean => apiKeyVariable === named;
  if (named === usual || listed.some(binds) || (named.startsWith(usual) && !endpoints.some(binds)))
    return named;
  throw new ModelError(
    `The agent's apiKey names a variable that may not be sent to ${url.origin}. Use ${usual} or a name ` +
      "that starts with it, or bind the variable to this origin in the deployment's model endpoints.",
  );
}

export function resolveEndpoint(model: ModelChoice, deployment: Deployment): Endpoint {
  const place = locate(model, deployment);
  const { provider, url, hosted } = place;
  const usual = providers[provider].keyVariable;
  const successor = hosted && successorOf(provider, model.id);
  if (successor)
    throw new ModelError(`The model ${model.id} is retired. Name a current one, such as ${successor}.`);

  const keyless = { provider, url, hosted, modelId: model.id };
  const keyVariable = keyVariableFor(model.apiKeyVariable, place, deployment);
  // Any local process can listen on loopback, so a port that only an agent's file names gets no key.
  if (place.listed.length === 0) return keyless;

  const key = deployment.env[keyVariable]?.trim() || undefined;
  if (!key && (hosted || keyVariable !== usual))
    throw new ModelError(`${url.origin} needs a key. Set ${keyVariable} in the operator's environment.`);
  if (key && /[^ -~]/.test(key))
    throw new ModelError(
      `${keyVariable} holds a line break or another stray character. Set it to the key alone.`,
    );
  return { ...keyless, keyVariable, key };
}
