import { create } from "@bufbuild/protobuf";
import { Effect, type ToolDefinition, ToolDefinitionSchema } from "@watchbill/protocol";
import { SPAWN_TOOL } from "../tools/names.ts";

export function spawnTool(own: ToolDefinition[]): ToolDefinition {
  const others = own.filter(({ kind }) => kind.case !== "final");
  const tools = {
    type: "array",
    items: { type: "string", enum: others.map(({ name }) => name) },
    description: "Which of your tools it gets. Give it only those that it needs.",
  };
  return create(ToolDefinitionSchema, {
    name: SPAWN_TOOL,
    description:
      "Start an agent that you describe, or a fork of yourself, hand it a task and get its answer. Calls made in one turn run in parallel.",
    inputSchema: JSON.stringify({
      type: "object",
      properties: {
        name: { type: "string", minLength: 1, maxLength: 100, description: "A short name for its role." },
        systemPrompt: {
          type: "string",
          minLength: 1,
          description: "Who it is and how it should work. Leave it out to pass on your own instructions.",
        },
        fork: { type: "boolean", description: "Let it see this conversation so far." },
        task: {
          type: "string",
          minLength: 1,
          description: "What to do, and all that it needs to know. Only a fork sees this conversation.",
        },
        // An empty enum is not a valid schema.
        tools: others.length > 0 ? tools : undefined,
      },
      required: ["task"],
      additionalProperties: false,
    }),
    effect: Effect.READ,
    named: true,
    kind: { case: "spawn", value: {} },
  });
}
