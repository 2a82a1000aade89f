import { parse } from "node:path";
import { create } from "@bufbuild/protobuf";
import { Effect, type ToolDefinition, ToolDefinitionSchema } from "@watchbill/protocol";
import { z } from "zod";
import type { Markdown } from "../source/front-matter.ts";
import { readKeys } from "../source/keys.ts";
import { fold } from "../source/restrictions.ts";
import { flag, text } from "../source/scalars.ts";
import { commandFields, commandTool } from "./command-tool.ts";
import { parametersOf, readHeadings } from "./headings-layout.ts";
import { RESERVED_TOOLS } from "./names.ts";
import { inputSchemaOf, parametersInput } from "./parameters.ts";

const NAME = /^[A-Za-z][\w-]{0,63}$/;

export const toolInput = z.object({
  id: text.optional(),
  name: text.optional(),
  description: text.optional(),
  parameters: parametersInput.optional(),
  command: text.optional(),
  confirm: flag.default(false),
  ...commandFields,
});

const KEY_RULES = {
  restricting: ["command", "confirm", "effect", "probe", "precondition", "timeout", "parameters"],
  inert: ["resources"],
};

/** A tool without a command but with one of these was not meant to be prose. */
const RUNNING_KEYS = ["command", "effect", "probe", "precondition", "http", "script", "run", "cmd"];

export function readCustomTool(document: Markdown, others: ToolDefinition[]): ToolDefinition {
  const { fileName, fields, body } = document;
  const given = readKeys(fields, toolInput, KEY_RULES);
  const headed = given.command ? undefined : readHeadings(document);
  const title = [given.name, headed?.name].find((one) => NAME.test(one ?? ""));
  const name = given.id ?? title ?? parse(fileName).name;
  if (!NAME.test(name))
    throw fields.refusal(
      ["id"],
      `"${name}" cannot name a tool. Use a letter, then up to 63 letters, digits, _ or -.`,
    );
  if ([...RESERVED_TOOLS, ...others.map((tool) => tool.name)].some((taken) => fold(taken) === fold(name)))
    throw fields.refusal(["id"], `another tool is already called "${name}". Give this one another id.`);

  const description = given.description || headed?.description || body.trim() || name;
  const common = { name, description, alwaysConfirm: given.confirm };
  const parameters = given.parameters ?? parametersOf(document);
  const command = given.command || headed?.command;
  if (command) return { ...commandTool({ ...given, command, parameters }, fields), ...common };

  const instructions = body.trim() || given.description;
  if (!instructions || Object.keys(fields.values).some((key) => RUNNING_KEYS.includes(fold(key))))
    throw fields.refusal([], 'This tool has no "command". Add one, or describe the tool in prose alone.');
  return create(ToolDefinitionSchema, {
    ...common,
    inputSchema: inputSchemaOf(parameters),
    effect: Effect.READ,
    kind: { case: "prose", value: { instructions } },
  });
}
