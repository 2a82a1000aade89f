import { type Env, loadSettings, type Settings } from "@watchbill/platform";
import type { Loaded, LoadOptions } from "@watchbill/registry";
import type { Setup } from "./setup.ts";

/** The same for the registry and for the commands that only read files, so that they agree. */
export async function loadOptions(
  { model, baseUrl }: Setup,
  settings: Settings,
  env: Env,
): Promise<LoadOptions> {
  const { checkDeployment, checkRule } = await import("@watchbill/hook-gate");
  const { builtinTools, declaredTools } = await import("@watchbill/tool-runner");
  checkDeployment(settings);
  return {
    checkRule,
    builtins: builtinTools,
    offer: { resources: settings.resources, tools: await declaredTools(settings) },
    defaultModel: env.CONSTRUCT_MODEL || undefined,
    fallbackModel: settings.models.fallback,
    modelAliases: settings.models.aliases,
    model,
    baseUrl,
  };
}

/** Starts no server and runs nothing. */
export async function readSpaces(folder: string, env: Env, setup: Setup = {}): Promise<Loaded> {
  const { load } = await import("@watchbill/registry");
  return load(folder, await loadOptions(setup, loadSettings(env), env));
}
