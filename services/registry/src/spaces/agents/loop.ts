// The keys that shape an agent's loop, and the tools that the loop itself carries out.
import { create } from "@bufbuild/protobuf";
import { compileSchema } from "@watchbill/platform/json-schema";
import {
  type AgentDefinition,
  Effect,
  FINAL_TOOL,
  messageOf,
  type ToolDefinition,
  ToolDefinitionSchema,
  WINDOW_MIN,
} from "@watchbill/protocol";
import { z } from "zod";
import type { Fields } from "../source/fields.ts";
import { flag, numeric } from "../source/scalars.ts";
import { ASK_TOOL } from "../tools/names.ts";

type Schema = Record<string, unknown>;

export const loopFields = {
  window: numeric(z.int().min(WINDOW_MIN).max(1_000_000)),
  structuredOutput: z.strictObject({ schema: z.record(z.string(), z.unknown()) }),
  planning: flag,
  requireFinal: flag,
};

/** Only for agents that name it, because a run that nobody watches would wait for hours. */
export const askTool: ToolDefinition = create(ToolDefinitionSchema, {
  name: ASK_TOOL,
  description: "Ask the user something that your tools cannot tell you, and wait for the answer.",
  inputSchema: JSON.stringify({
    type: "object",
    properties: {
      question: { type: "string", minLength: 1, maxLength: 4000 },
      options: { type: "array", items: { type: "string", maxLength: 200 }, maxItems: 10 },
    },
    required: ["question"],
    additionalProperties: false,
  }),
  effect: Effect.READ,
  optIn: true,
  kind: { case: "askUser", value: {} },
});

function finalTool(
  schema: Schema = { type: "string", description: "All that the reader needs." },
): ToolDefinition {
  // References start from the top, so what they point to moves there.
  const { $schema: _, $id: __, $defs, definitions, ...answer } = schema;
  return create(ToolDefinitionSchema, {
    name: FINAL_TOOL,
    description: "End the run with your answer. This is the only way to end it. Call it alone.",
    inputSchema: JSON.stringify({
      type: "object",
      properties: { answer },
      required: ["answer"],
      additionalProperties: false,
      $defs,
      definitions,
    }),
    effect: Effect.READ,
    named: true,
    kind: { case: "final", value: {} },
  });
}

export function readLoop(
  given: Partial<z.output<z.ZodObject<typeof loopFields>>>,
  fields: Fields,
): Partial<Pick<AgentDefinition, "window" | "planning" | "outputSchema">> & { ending: ToolDefinition[] } {
  const schema = given.structuredOutput?.schema;
  try {
    if (schema) compileSchema(schema);
  } catch (error) {
    throw fields.refusal(
      ["structuredOutput", "schema"],
      `is not a usable JSON Schema (${messageOf(error)}). Correct it.`,
    );
  }
  return {
    window: given.window,
    planning: given.planning,
    outputSchema: schema && JSON.stringify(schema),
    ending: given.requireFinal ? [finalTool(schema)] : [],
  };
}
