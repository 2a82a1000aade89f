import { create } from "@bufbuild/protobuf";
import type { Tool } from "@modelcontextprotocol/client";
import { digestOf } from "@watchbill/platform";
import { EFFECTS, Effect, type ToolDefinition, ToolDefinitionSchema } from "@watchbill/protocol";
import picomatch from "picomatch";
import type { Declaration } from "./declaration.ts";
import { plainSchema } from "./schema.ts";

const DESCRIPTION_LENGTH_MAX = 4000;

type Trust = Pick<Declaration, "effects" | "trustHints">;

export function definitionOf(resource: string, tool: Tool, trust: Trust): ToolDefinition {
  return create(ToolDefinitionSchema, {
    name: nameOf(resource, tool.name),
    description: (tool.description || tool.title || tool.name).slice(0, DESCRIPTION_LENGTH_MAX),
    effect: effectOf(tool, trust),
    inputSchema: JSON.stringify(plainSchema(tool.inputSchema)),
  });
}

/** A name depends on no other tool, so that a rule about it holds when the server's list changes. */
function nameOf(resource: string, tool: string): string {
  const name = `mcp__${resource}__${tool}`;
  const isAmbiguous = /__|_$/.test(resource) || /_[\da-f]{12}$/.test(name);
  if (/^[\w-]{1,64}$/.test(name) && !isAmbiguous) return name;
  const digest = digestOf(`${resource}\0${tool}`);
  return `${name.replace(/[^\w-]/g, "_").slice(0, 51)}_${digest.slice(0, 12)}`;
}

/** The tool's own entry decides, or else the strictest glob, or else its hints if they are trusted. */
export function effectOf({ name, annotations }: Tool, { effects, trustHints }: Trust): Effect {
  const entries = Object.entries(effects);
  const exact = entries.filter(([key]) => key === name);
  const matches = exact.length
    ? exact
    : entries.filter(([glob]) => picomatch.isMatch(name, glob, { bash: true, dot: true }));
  if (matches.length > 0) return Math.max(...matches.map(([, effect]) => EFFECTS[effect]));
  if (trustHints && annotations?.readOnlyHint) return Effect.READ;
  return trustHints && annotations?.idempotentHint ? Effect.IDEMPOTENT : Effect.IRREVERSIBLE;
}
