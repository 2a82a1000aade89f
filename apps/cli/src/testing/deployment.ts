// The deployment that a scenario runs in. It has nothing of the user's own but, with --model, the way to that model.
import { writeFileSync } from "node:fs";
import { create } from "@bufbuild/protobuf";
import { type Env, loadSettings, type Settings } from "@watchbill/platform";
import { EFFECTS, type ToolDefinition, ToolDefinitionSchema } from "@watchbill/protocol";
import { declaredTools } from "@watchbill/tool-runner";
import type { Written } from "./format.ts";

/** What it takes to find and fetch programs. */
const MACHINE = /^(PATH|HOME|TMPDIR|XDG_\w+|WATCHBILL_LOG_LEVEL|(HTTPS?|NO)_PROXY)$/i;
const PROVIDER = /^(ANTHROPIC|OPENAI|DEEPSEEK|OLLAMA)_/;
const EVERY_SPACE = { spaces: ["*"], writers: ["*"] };

export type Policy = Pick<Written, "rules" | "grants" | "resources">;

/** `models` is given for a real model only. */
export function environmentOf(env: Env, models?: Settings["models"]): Env {
  const isKey = (name: string): boolean =>
    models !== undefined &&
    (PROVIDER.test(name) || models.endpoints.some(({ apiKeyVariable }) => apiKeyVariable === name));
  const kept = Object.entries(env).filter(([name]) => MACHINE.test(name) || isKey(name));
  return { WATCHBILL_LOG_LEVEL: "error", ...Object.fromEntries(kept) };
}

export function settingsOf({ rules, grants, resources }: Policy, file: string): Settings {
  const granted = Object.entries(resources).map(([name, { kind }]) => [name, { kind, ...EVERY_SPACE }]);
  // Each dispatch narrows the mode to its scenario's.
  writeFileSync(
    file,
    JSON.stringify({ mode: "auto", rules, grants, resources: Object.fromEntries(granted) }),
  );
  return loadSettings({ WATCHBILL_CONFIG: file });
}

/** A resource's tools are those that the scenario lists, or else those of its kind. Nothing is contacted. */
export async function resourceTools({ resources }: Policy, settings: Settings): Promise<ToolDefinition[]> {
  const lists = Object.entries(resources).map(([resource, { kind, tools }]) => {
    if (!tools) {
      const declared = {
        kind,
        ...EVERY_SPACE,
        ...(kind !== "kubernetes" && { url: "http://recorded.invalid" }),
      };
      return declaredTools({ ...settings, resources: { [resource]: declared } });
    }
    return tools.map(({ name, description, effect, schema }) =>
      create(ToolDefinitionSchema, {
        ...{ name, description, resource, operation: name, optIn: true },
        effect: EFFECTS[effect],
        inputSchema: JSON.stringify(schema),
      }),
    );
  });
  return (await Promise.all(lists)).flat();
}
