import type { JsonObject } from "@bufbuild/protobuf";
import { describeIssues, parseArguments, type ToolDefinition } from "@watchbill/protocol";
import { z } from "zod";

const schemas = new WeakMap<ToolDefinition, z.ZodType>();

/** Checked here, so that nobody is asked to approve a call that could not run. */
export function checkArguments(tool: ToolDefinition, text: string): { values: JsonObject; problem?: string } {
  const parsed = parseArguments(text);
  if (parsed.problem) return parsed;

  const schema = schemas.get(tool) ?? z.fromJSONSchema(JSON.parse(tool.inputSchema));
  schemas.set(tool, schema);
  const { error } = schema.safeParse(parsed.values);
  return error
    ? { ...parsed, problem: `Wrong arguments for ${tool.name}: ${describeIssues(error)}` }
    : parsed;
}
