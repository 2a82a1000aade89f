import type { CommandParameter } from "@watchbill/protocol";
import { z } from "zod";
import { runShell } from "./shell.ts";
import { parseInput, type Tool } from "./tool.ts";

const argumentsSchema = z.record(z.string(), z.unknown());

/** A space's own tool, or its probe. Arguments arrive in variables, so none is ever parsed as source. */
export function commandTool(script: string, parameters: CommandParameter[]): Pick<Tool, "run"> {
  return {
    async run(input, context) {
      const given = new Map(Object.entries(parseInput(argumentsSchema, input)));
      const variables = parameters.map(({ name, variable, defaultValue }) => {
        const value = given.has(name) ? given.get(name) : JSON.parse(defaultValue || '""');
        return [variable, typeof value === "string" ? value : JSON.stringify(value)];
      });
      return runShell({ script, variables: Object.fromEntries(variables), cwd: "." }, context);
    },
  };
}
