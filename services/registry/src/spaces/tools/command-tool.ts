import { parse } from "node:path";
import { create } from "@bufbuild/protobuf";
import { EFFECTS, type ToolDefinition, ToolDefinitionSchema } from "@watchbill/protocol";
import { z } from "zod";
import { compileScript, ScriptError, variableOf } from "../shell/script.ts";
import type { Fields } from "../source/fields.ts";
import type { Markdown } from "../source/front-matter.ts";
import { readKeys } from "../source/keys.ts";
import { fold } from "../source/restrictions.ts";
import { flag, numeric, text } from "../source/scalars.ts";
import { DELEGATION_TOOL } from "./names.ts";
import { inputSchemaOf, type Parameter, parametersInput } from "./parameters.ts";

const seconds = numeric(
  z
    .number("must be a number of seconds")
    .positive()
    .max(24 * 3600),
);

const toolInput = z.object({
  id: text.optional(),
  name: text.optional(),
  description: text.optional(),
  parameters: parametersInput.default([]),
  command: text.optional(),
  timeout: seconds.default(120),
  effect: z.enum(Object.keys(EFFECTS) as (keyof typeof EFFECTS)[]).default("irreversible"),
  confirm: flag.default(false),
  probe: text.optional(),
  probeTimeout: seconds.default(10),
});

const KEY_RULES = {
  restricting: ["confirm", "effect", "probe", "timeout", "parameters"],
  inert: ["resources"],
};

const GO_KEYWORDS = ["end", "else", "break", "continue"];

function compile(key: "command" | "probe", source: string, names: string[], fields: Fields): string {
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

export function readCommandTool(
  { fileName, fields, body }: Markdown,
  others: ToolDefinition[],
): ToolDefinition {
  const given = readKeys(fields, toolInput, KEY_RULES);
  const name = given.id ?? given.name ?? parse(fileName).name;
  if (!given.command)
    throw fields.refusal(
      [],
      'This tool has no "command" in front matter, and no other kind is supported yet. Add one.',
    );
  if (!/^[A-Za-z][\w-]{0,63}$/.test(name))
    throw fields.refusal(
      ["id"],
      `"${name}" cannot name a tool. Use a letter, then up to 63 letters, digits, _ or -.`,
    );
  if ([DELEGATION_TOOL, ...others.map((tool) => tool.name)].some((taken) => fold(taken) === fold(name)))
    throw fields.refusal(["id"], `another tool is already called "${name}". Give this one another id.`);
  if (given.effect === "reconcilable" && !given.probe)
    throw fields.refusal(
      ["effect"],
      'a reconcilable tool needs a "probe". Add a command that exits 0 once the effect is in place.',
    );

  const shell = shellParameter(given.command, given.parameters, fields);
  const parameters = given.parameters.map((one) => (one === shell ? { ...one, required: true } : one));
  const names = parameters.map((parameter) => parameter.name);
  return create(ToolDefinitionSchema, {
    name,
    description: given.description || body.trim() || name,
    inputSchema: inputSchemaOf(parameters),
    effect: EFFECTS[given.effect],
    shellArgument: shell?.name,
    alwaysConfirm: given.confirm,
    kind: {
      case: "command",
      value: {
        script: shell
          ? `eval -- "$${variableOf(names.indexOf(shell.name))}"`
          : compile("command", given.command, names, fields),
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
