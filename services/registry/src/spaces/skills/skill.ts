import { parse } from "node:path";
import { create } from "@bufbuild/protobuf";
import { checkTemplate } from "@watchbill/prompt";
import { excerpt, type Skill, SkillSchema } from "@watchbill/protocol";
import { z } from "zod";
import type { Markdown } from "../source/front-matter.ts";
import { BULLET, openingOf, sectionOf } from "../source/headings.ts";
import { readKeys } from "../source/keys.ts";
import { Refusal } from "../source/problem.ts";
import { flag, listOf, text } from "../source/scalars.ts";

const DESCRIPTION_BYTES_MAX = 4096;
const TRIGGERS = /^(triggers?|keywords)$/i;

export interface FolderSkill {
  name: string;
  description: string;
}

export const skillInput = z
  .object({
    id: text,
    name: text,
    description: text,
    trigger: listOf(text),
    triggers: listOf(text),
    "disable-model-invocation": flag,
    // For people and catalogues.
    license: z.unknown(),
    compatibility: z.unknown(),
    metadata: z.unknown(),
    version: z.unknown(),
    category: z.unknown(),
  })
  .partial();

const KEY_RULES = {
  restricting: ["disable-model-invocation"],
  unenforced: ["hooks"],
  // Elsewhere these grant tools, which no skill does here.
  inert: ["allowedTools", "tools"],
};

function triggersIn(entries: string[]): string[] {
  return entries
    .flatMap((entry) => entry.replace(BULLET, "").split(/[|,]/))
    .map((trigger) => trigger.trim().replace(/^[*`"'“]+|[*`"'”]+$/g, ""))
    .filter((trigger) => /[\p{L}\p{N}]/u.test(trigger));
}

export function readTriggerSkill({ fileName, fields, body, bodyLine }: Markdown): Skill {
  const given = readKeys(fields, skillInput, KEY_RULES);
  const lines = sectionOf(body, TRIGGERS)?.text.split("\n") ?? [];
  const listed = lines.some((line) => BULLET.test(line)) ? lines.filter((line) => BULLET.test(line)) : lines;
  const stated = [...(given.trigger ?? []), ...(given.triggers ?? [])];
  const triggers = triggersIn(stated.length > 0 ? stated : listed);
  if (triggers.length === 0)
    throw fields.refusal(
      [],
      'This skill has no triggers. List them under "## Triggers", or move it to skills/NAME/SKILL.md.',
    );
  for (const trigger of triggers.filter((one) => /\.[*+]|\\[bswd]/.test(one)))
    fields.warn(
      [],
      `The trigger "${trigger}" is matched as written, not as a pattern. List the words instead.`,
    );

  // A template may have headings of its own. With triggers in front matter, all of the body is one.
  const section = stated.length > 0 ? undefined : sectionOf(body, /^template$/i);
  const template = section?.rest(TRIGGERS) ?? body;
  const line = bodyLine + (section?.offsetLines ?? 0);
  const [broken] = checkTemplate(template);
  if (broken) throw new Refusal(line + broken.line - 1, broken.message);
  if (!template.trim()) throw new Refusal(line - 1, "This skill has no instructions. Write them below.");
  const name = given.id || given.name || openingOf(body).title || parse(fileName).name;
  return create(SkillSchema, { name, triggers, template: template.trim() });
}

/** Nothing, for a skill that keeps models from loading it. */
export function readFolderSkill(name: string, { fields, body }: Markdown): FolderSkill | undefined {
  const given = readKeys(fields, skillInput, KEY_RULES);
  if (given.trigger || given.triggers)
    fields.warn([], "A skill in a folder is loaded by its description. For triggers, use skills/NAME.md.");
  const description = (given.description || openingOf(body).summary).replace(/\s+/g, " ");
  if (!description)
    throw fields.refusal([], 'This skill has no "description". Add one that says when to use it.');
  if (given["disable-model-invocation"]) return undefined;
  return { name, description: excerpt(description, DESCRIPTION_BYTES_MAX) };
}
