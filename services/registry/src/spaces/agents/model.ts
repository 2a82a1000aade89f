import { create } from "@bufbuild/protobuf";
import {
  Fault,
  MODEL_DEFAULT,
  type ModelChoice,
  ModelChoiceSchema,
  PROVIDERS,
  type ProviderName,
  successorOf,
} from "@watchbill/protocol";
import { z } from "zod";
import type { Fields } from "../source/fields.ts";
import { numeric, text } from "../source/scalars.ts";
import { inferProvider, parseModelName } from "./model-names.ts";

export interface ModelOptions {
  /** CONSTRUCT_MODEL: "ID" or "PROVIDER/ID". */
  defaultModel?: string;
  /** The deployment's `models.fallback`, in the same form. */
  fallbackModel?: string;
  /** --model, in the same form. Replaces every agent's provider, id, base URL and key variable. */
  model?: string;
  /** --base-url. Replaces every agent's. */
  baseUrl?: string;
  /** From an old model's id to its replacement, in the same form. */
  modelAliases?: Record<string, string>;
}

/** What one agent, space or option says about the model. */
export interface ModelLayer {
  provider?: ProviderName;
  id?: string;
  baseUrl?: string;
  apiKeyVariable?: string;
  temperature?: number;
  /** As written, because what it means depends on the model that it stands in for. */
  fallbackName?: string;
}

type Layers = [agent: ModelLayer, space: ModelLayer];

export interface ModelPolicy {
  usual: ModelLayer;
  fallback?: ModelLayer;
  override?: ModelLayer;
  aliases: Map<string, string>;
  baseUrl?: string;
}

const MODEL_NAME = /^\S{0,199}[^\s/]$/;
const KEY_REFERENCE = /^\$(?:\{([A-Za-z_]\w*)\}|([A-Z_][A-Z\d_]*))$/;

const baseUrl = z
  .url({ protocol: /^https?$/, error: "must be an http or https URL" })
  .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), "must not hold a password, so use apiKey");

const modelName = text.pipe(z.string().regex(MODEL_NAME, "must be a model's id"));

export const modelFields = {
  model: modelName,
  fallbackModel: modelName,
  provider: text
    .pipe(z.string().toLowerCase())
    .pipe(z.enum(PROVIDERS, `must be one of ${PROVIDERS.join(", ")}`)),
  baseUrl,
  apiKey: text.pipe(
    z
      .string()
      .regex(KEY_REFERENCE, `must name a variable, as in \${MY_API_KEY}, and never hold the key itself`),
  ),
  temperature: numeric(z.number().min(0).max(2)),
};

export function readModelLayer(given: Partial<z.output<z.ZodObject<typeof modelFields>>>): ModelLayer {
  return {
    ...parseModelName(given.model ?? "inherit", given.provider),
    baseUrl: given.baseUrl,
    apiKeyVariable: given.apiKey?.replace(/[${}]/g, ""),
    temperature: given.temperature,
    fallbackName: given.fallbackModel?.toLowerCase() === "inherit" ? undefined : given.fallbackModel,
  };
}

function readOption(option: string, name: string, assumed?: ProviderName): ModelLayer {
  const { id = "", provider = inferProvider(id) ?? (id.includes("/") ? undefined : assumed) } =
    parseModelName(name);
  if (provider && MODEL_NAME.test(id)) return { provider, id };
  throw new Fault(
    "INVALID_SETTINGS",
    `${option}: "${name}" does not name a provider and a model. Write PROVIDER/ID, with one of ${PROVIDERS.join(", ")}.`,
  );
}

export function readModelOptions(options: ModelOptions): ModelPolicy {
  const fault =
    options.baseUrl === undefined ? undefined : baseUrl.safeParse(options.baseUrl).error?.issues[0];
  if (fault) throw new Fault("INVALID_SETTINGS", `--base-url: ${fault.message}.`);
  const override = options.model === undefined ? undefined : readOption("--model", options.model);
  const aliases = new Map(Object.entries(options.modelAliases ?? {}));
  for (const [old, name] of aliases)
    if (!MODEL_NAME.test(parseModelName(name).id ?? ""))
      throw new Fault(
        "INVALID_SETTINGS",
        `modelAliases: "${old}" maps to "${name}". Write ID or PROVIDER/ID.`,
      );
  return {
    aliases,
    fallback: options.fallbackModel ? readOption("models.fallback", options.fallbackModel) : undefined,
    usual: override ?? readOption("CONSTRUCT_MODEL", options.defaultModel || MODEL_DEFAULT, "anthropic"),
    override,
    baseUrl: options.baseUrl,
  };
}

/** The first layer to name a provider or a model settles the provider. Layers for others are passed over. */
function merge(agent: ModelLayer, space: ModelLayer, usual: ModelLayer, fields?: Fields): ModelLayer {
  const providerOf = ({ provider, id }: ModelLayer, above?: ProviderName): ProviderName | undefined =>
    provider ?? (id === undefined ? undefined : inferProvider(id, above));
  const ofSpace = providerOf(space);
  const stated = providerOf(agent, space.provider) ?? ofSpace;
  const provider = stated ?? usual.provider;
  const layers = [agent];
  if (ofSpace ? ofSpace === provider : provider === usual.provider || !space.id) layers.push(space);
  if (usual.provider === provider) layers.push(usual);
  if (provider === "anthropic") layers.push({ id: MODEL_DEFAULT });
  const first = <Key extends keyof ModelLayer>(key: Key): ModelLayer[Key] =>
    layers.find((layer) => layer[key] !== undefined)?.[key];
  if (!stated && (agent.id ?? space.id))
    fields?.warn(
      ["model"],
      `"${first("id")}" is taken to be a model of ${provider}. Set "provider" to be sure.`,
    );
  return { provider, id: first("id"), baseUrl: first("baseUrl"), apiKeyVariable: first("apiKeyVariable") };
}

function replaceOld(model: ModelLayer, aliases: ModelPolicy["aliases"]): ModelLayer {
  const name = aliases.get(`${model.provider}/${model.id}`) ?? aliases.get(model.id ?? "");
  if (!name) return model;
  const { id = "", provider = inferProvider(id, model.provider) } = parseModelName(name);
  // An endpoint and a key belong to their provider.
  return provider === model.provider ? { ...model, id } : { provider, id };
}

function settle([agent, space]: Layers, policy: ModelPolicy, fields?: Fields): ModelLayer {
  return policy.override ?? replaceOld(merge(agent, space, policy.usual, fields), policy.aliases);
}

function warnIfRetired({ provider = "anthropic", id = "" }: ModelLayer, key: string, fields: Fields): void {
  const successor = successorOf(provider, id);
  if (successor)
    fields.warn(
      [key],
      `${provider} has retired "${id}", so runs will fail. Name a current model, such as ${successor}, or map this one to it in the deployment.`,
    );
}

function choiceOf(chosen: ModelLayer, [agent, space]: Layers, policy: ModelPolicy): ModelChoice {
  return create(ModelChoiceSchema, {
    ...chosen,
    baseUrl: policy.baseUrl ?? chosen.baseUrl,
    temperature: agent.temperature ?? space.temperature,
  });
}

export function chooseModel(layers: Layers, policy: ModelPolicy, fields: Fields): ModelChoice {
  const chosen = settle(layers, policy, fields);
  if (!chosen.id)
    throw fields.refusal(["provider"], `${chosen.provider} has no default model. Set "model" too.`);
  warnIfRetired(chosen, "model", fields);
  return choiceOf(chosen, layers, policy);
}

/** The model that takes over when the agent's own fails, if there is another. */
export function chooseFallback(layers: Layers, policy: ModelPolicy, fields: Fields): ModelChoice | undefined {
  const [agent, space] = layers;
  const name = agent.fallbackName ?? space.fallbackName;
  if (name?.toLowerCase() === "none") return undefined;
  // --model decides where conversations go, so no file may send them elsewhere.
  const named = name && !policy.override ? parseModelName(name) : policy.fallback;
  if (!named?.id) return undefined;

  const main = settle(layers, policy);
  const { provider, id } = replaceOld(
    { id: named.id, provider: named.provider ?? inferProvider(named.id, main.provider) },
    policy.aliases,
  );
  if (provider === main.provider && id === main.id) return undefined;
  warnIfRetired({ provider, id }, "fallbackModel", fields);
  // An endpoint and a key belong to their provider.
  const served = [main, settle([{}, space], policy)].find((model) => model.provider === provider);
  return choiceOf({ ...served, provider, id }, layers, policy);
}
