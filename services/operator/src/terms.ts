import type { JsonValue } from "@bufbuild/protobuf";
import type { AgentDefinition, ModelChoice } from "@watchbill/protocol";
import { LRUCache } from "lru-cache";
import type { OperatorContext } from "./context.ts";
import type { Terms } from "./core/terms.ts";

const FLAWS_SHOWN = 10;

const checks = new LRUCache<string, NonNullable<Terms["checkOutput"]>>({
  max: 256,
  async fetchMethod(text) {
    const { compileSchema } = await import("@watchbill/platform/json-schema");
    const validate = compileSchema(JSON.parse(text));
    return (value: JsonValue) =>
      validate(value)
        ? undefined
        : validate.errors
            ?.slice(0, FLAWS_SHOWN)
            .map(
              ({ instancePath, message, params }) =>
                `${instancePath || "it"} ${message} ${JSON.stringify(params)}`,
            )
            .join("; ");
  },
});

export async function termsOf(
  { models, settings }: OperatorContext,
  agent: AgentDefinition,
  model: ModelChoice,
): Promise<Terms> {
  const contextTokens = await models.contextTokens(model);
  return {
    agent,
    model,
    contextTokens,
    tariff: await models.tariff(model),
    outputTokensMax: Math.min(settings.models.maxOutputTokens, Math.floor(contextTokens / 4)),
    checkOutput: agent.outputSchema ? await checks.forceFetch(agent.outputSchema) : undefined,
  };
}
