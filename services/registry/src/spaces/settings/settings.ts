import { basename } from "node:path";
import type { DeclaredProgram } from "@watchbill/protocol";
import { z } from "zod";
import { type Knowledge, type Limits, limitFields, readLimits } from "../agents/limits.ts";
import { type ModelLayer, modelFields, readModelLayer } from "../agents/model.ts";
import { type Requests, resourcesInput } from "../agents/resources.ts";
import { type Fields, parseFields } from "../source/fields.ts";
import { readText } from "../source/files.ts";
import { readKeys } from "../source/keys.ts";
import type { Report } from "../source/problem.ts";
import { text } from "../source/scalars.ts";
import { readConfigLiterals, refuseRestrictions } from "./config-literals.ts";
import { programsInput, programsOf } from "./programs.ts";

/** In order: a later file overrides an earlier one. */
export const SETTINGS_FILES = [/^space\.manifest\.json$/, /^space\.config\.ts$/, /^space\.ya?ml$/i];

interface Place {
  file: string;
  root: string;
}

interface Settings {
  id?: string;
  name?: string;
  model: ModelLayer;
  limits: Limits;
  programs: DeclaredProgram[];
  requests: Requests;
}

const id = text.pipe(z.string().regex(/^\w[\w.-]{0,99}$/, "must be letters, digits, - or _"));

export const spaceInput = z
  .object({
    id,
    name: text,
    description: text,
    programs: programsInput,
    resources: resourcesInput,
    ...modelFields,
    ...limitFields,
  })
  .partial();

const KEY_RULES = {
  restricting: Object.keys(limitFields),
  unenforced: ["tools", "allowedTools", "canInvokeAgents", "canSpawn"],
};

async function fieldsOf({ file, root }: Place, report: Report): Promise<Fields> {
  const source = await readText(file, root);
  if (/\.ya?ml$/i.test(file)) return parseFields(source, 1, report);
  const all = basename(file).endsWith(".ts") ? await readConfigLiterals(source, report) : JSON.parse(source);
  refuseRestrictions(Object.keys(all));
  // The rest of these files describes an application, not its agents.
  const { id, name, model, provider } = all;
  return parseFields(JSON.stringify({ id, name, model, provider }), 1, report);
}

export async function readSettings(place: Place, knowledge: Knowledge, report: Report): Promise<Settings> {
  const fields = await fieldsOf(place, report);
  const given = readKeys(fields, spaceInput, KEY_RULES);
  return {
    id: given.id,
    name: given.name,
    model: readModelLayer(given),
    limits: readLimits(given, knowledge, fields),
    requests: given.resources ?? [],
    programs: programsOf(given.programs ?? {}),
  };
}
