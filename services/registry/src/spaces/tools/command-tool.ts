import { create } from "@bufbuild/protobuf";
import { EFFECTS, type ToolDefinition, ToolDefinitionSchema } from "@watchbill/protocol";
import { z } from "zod";
import { compileScript, ScriptError, variableOf } from "../shell/script.ts";
import type { Fields } from "../source/fields.ts";
import { anyCase, numeric, text } from "../source/scalars.ts";
import { inputSchemaOf, type Parameter } from "./parameters.ts";

const seconds = numeric(
  z
    .number("must be a number of seconds")
    .positive()
    .max(24 * 3600),
);

export const commandFields = {
  timeout: seconds.default(120),
  effect: anyCase(z.enum(Object.keys(EFFECTS) as (keyof typeof EFFECTS)[])).default("irreversible"),
  precondition: text.optional(),
  probe: text.optional(),
  probeTimeout: seconds.default(10),
};

type Given = z.output<z.ZodObject<typeof commandFields>> & { command: string; parameters: Parameter[] };

const GO_KEYWORDS = ["end", "else", "break", "continue"];

function compile(
  key: "command" | "probe" | "precondition",
  source: string,
  names: string[],
  fields: Fields,
): string {
  for (const [placeholder, name = ""] of source.matchAll(/\{\{ *([A-Za-z][\w-]*) *\}\}/g))
    if (!names.includes(name) && !GO_KEYWORDS.includes(name))
      fields.warn(
        [key],
        `${placeholder} names no parameter, so it stays as written. Declare it if it is one.`,
      );
  try {
    return compileScript(source, names);
  } catch (error) {
    throw error instanceof ScriptError ? fields.refusal([key], error.message) : error;
  }
}

/** The parameter that is the whole command, which makes the tool a shell. */
function shellParameter(command: string, parameters: Parameter[], fields: Fields): Parameter | undefined {
  const name = /^(["']?)\{\{ *([\w-]+) *\}\}\1$/.exec(command)?.[2];
  const found = parameters.find((parameter) => parameter.name === name);
  // The gate judges the source that it finds in the call, so there must be no other.
  if (found && (found.type !== "string" || found.default !== undefined))
    throw fields.refusal(["command"], `runs "${name}" as shell source. Make that a string with no default.`);
  return found;
}

/** All but its name and description. */
export function commandTool(given: Given, fields: Fields): ToolDefinition {
  if (given.effect === "reconcilable" && !given.probe)
    throw fields.refusal(
      ["effect"],
      'a reconcilable tool needs a "probe". Add a command that exits 0 once the effect is in place.',
    );

  const shell = shellParameter(given.command, given.parameters, fields);
  const parameters = given.parameters.map((one) => (one === shell ? { ...one, required: true } : one));
  const names = parameters.map((parameter) => parameter.name);
  return create(ToolDefinitionSchema, {
    inputSchema: inputSchemaOf(parameters),
    effect: EFFECTS[given.effect],
    shellArgument: shell?.name,
    kind: {
      case: "command",
      value: {
        script: shell
          ? `eval -- "$${variableOf(names.indexOf(shell.name))}"`
          : compile("command", given.command, names, fields),
        precondition: given.precondition && compile("precondition", given.precondition, names, fields),
        probe: given.probe && compile("probe", given.probe, names, fields),
        timeoutSeconds: given.timeout,
        probeTimeoutSeconds: given.probeTimeout,
        parameters: parameters.map((parameter, index) => ({
          name: parameter.name,
          variable: variableOf(index),
          defaultValue: JSON.stringify(parameter.default),
        })),
      },
    },
  });
}
