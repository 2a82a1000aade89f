import { type CommandParameter, commandVariables } from "@watchbill/protocol";
import { z } from "zod";
import { runShell } from "./shell.ts";
import { parseInput, type Tool } from "./tool.ts";

const argumentsSchema = z.record(z.string(), z.unknown());

/** A space's own tool, or its probe. Arguments arrive in variables, so none is ever parsed as source. */
export function commandTool(script: string, parameters: CommandParameter[]): Pick<Tool, "run"> {
  return {
    async run(input, context) {
      const variables = commandVariables(parameters, parseInput(argumentsSchema, input));
      return runShell({ script, variables, cwd: "." }, context);
    },
  };
}
