import { create } from "@bufbuild/protobuf";
import { Effect, type Skill, type ToolDefinition, ToolDefinitionSchema } from "@watchbill/protocol";
import type { Fields } from "../source/fields.ts";
import { fold } from "../source/restrictions.ts";
import { SKILL_TOOL } from "../tools/names.ts";
import type { FolderSkill } from "./skill.ts";

export interface Skills {
  triggered: Skill[];
  folders: FolderSkill[];
}

function loaderOf(folders: FolderSkill[]): ToolDefinition {
  return create(ToolDefinitionSchema, {
    name: SKILL_TOOL,
    description: [
      "Read a skill's instructions before you start on a task that it covers, or read another of its files. " +
        "In the sandbox, a skill's files are at /skills/NAME. The skills:",
      ...folders.map(({ name, description }) => `- ${name}: ${description}`),
    ].join("\n"),
    inputSchema: JSON.stringify({
      type: "object",
      properties: {
        name: { type: "string", enum: folders.map(({ name }) => name) },
        file: { type: "string", description: "Relative to the skill's folder. Default: SKILL.md." },
        start: { type: "integer", minimum: 1, description: "The line to start from." },
      },
      required: ["name"],
      additionalProperties: false,
    }),
    effect: Effect.READ,
  });
}

/** The space's skills, or those of them that an agent lists. */
export function offerSkills(
  listed: string[] | undefined,
  { triggered, folders }: Skills,
  fields: Fields,
): { skills: Skill[]; loaders: ToolDefinition[] } {
  for (const [index, name] of (listed ?? []).entries())
    if (![...triggered, ...folders].some((skill) => fold(skill.name) === fold(name)))
      fields.warn(["skills", index], `this space offers no skill "${name}". Check the name.`);
  const wanted = listed && new Set(listed.map(fold));
  const isWanted = ({ name }: { name: string }): boolean => wanted?.has(fold(name)) ?? true;
  const offered = folders.filter(isWanted);
  return { skills: triggered.filter(isWanted), loaders: offered.length > 0 ? [loaderOf(offered)] : [] };
}
