import { create } from "@bufbuild/protobuf";
import { codeResource } from "@watchbill/platform";
import { Effect, messageOf, strictest, ToolDefinitionSchema } from "@watchbill/protocol";
import { parseInput, type Tool } from "../tools/tool.ts";
import { callCode } from "./call.ts";
import type { Declaration } from "./declaration.ts";
import type { Binding } from "./needs.ts";

export interface CodeTool extends Tool {
  probe?: Tool["run"];
}

/** An author may vouch that a change outside is safe to repeat, but not that it is no such change. */
function effectOf(declared: Effect, bindings: Binding[]): Effect {
  return declared > Effect.WORKSPACE
    ? declared
    : strictest(declared, ...bindings.map(({ effect }) => effect));
}

/** Strings are masked before they are escaped, which would hide a secret's shape. */
function textOf(result: unknown, redact: (text: string) => string): string {
  if (typeof result === "string") return result;
  return JSON.stringify(result, (_, value) => (typeof value === "string" ? redact(value) : value)) ?? "";
}

export function codeTool(
  { name, description, schema, maxEffect, run, probe }: Declaration,
  bindings: Binding[],
  redact: (text: string) => string,
): CodeTool {
  const effect = effectOf(maxEffect, bindings);
  const holdings = bindings.map(({ holding }) => holding);
  return {
    definition: create(ToolDefinitionSchema, {
      ...{ name, description, effect, inputSchema: schema.text },
      ...{ resource: codeResource(holdings), operation: name, optIn: true },
    }),
    spawns: holdings.some(({ resource }) => resource === "workspace"),
    async run(input, context) {
      const args = parseInput(schema.input, input);
      try {
        const writable = context.writable && effect !== Effect.READ;
        return textOf(await callCode(run, args, { bindings, context: { ...context, writable } }), redact);
      } catch (error) {
        // Nothing tells how far the code had come.
        return { text: messageOf(error), isError: true, interrupted: effect !== Effect.READ };
      }
    },
    probe:
      probe &&
      (async (input, context) => {
        const found = await callCode(probe, parseInput(schema.input, input), { bindings, context });
        return { text: "", isError: found !== true, interrupted: false };
      }),
  };
}
